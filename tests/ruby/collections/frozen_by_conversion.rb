# An argument whose conversion freezes the receiver stops the change.
def attempt(receiver, conversion, result)
  argument = Object.new
  argument.define_singleton_method(conversion) { receiver.freeze; result }
  yield receiver, argument
  p [:changed, receiver]
rescue FrozenError
  p [:refused, receiver]
end

attempt([1, 2], :to_int, 0) { |array, index| array[index] = 5 }
attempt([1, 2], :to_int, 0) { |array, index| array.slice!(index, 1) }
attempt([1, 2], :to_ary, [3]) { |array, tail| array.concat(tail) }
attempt([1, 2], :to_int, 1) { |array, size| array.send(:initialize, size) }
attempt(+"abc", :to_str, "a") { |text, selector| text.delete!(selector) }
attempt(+"abc", :to_str, "a") { |text, selector| text.tr!(selector, "x") }
attempt(+"abc", :to_str, "a") { |text, prefix| text.delete_prefix!(prefix) }
