add = ->(a, b, c) { a + b + c }
p add.curry[1][2, 3], (add.curry[1][1] >> :succ.to_proc << 2.method(:*)).call(5)
p [proc { |a, b = 1| }, lambda { |a, b = 1| }, proc { |*, key:| }, :size.to_proc].map { [it.arity, it.lambda?, it.parameters] }

class Ghost
  def respond_to_missing?(name, _) = name == :boo
  def method_missing(name, *arguments) = name == :boo ? arguments : super
end
p Ghost.new.method(:boo).call(1, 2), Kernel.instance_method(:class).bind_call(Ghost.new)

error = begin
  begin
    raise KeyError.new("missing", key: :a)
  rescue KeyError
    raise ArgumentError, "two\nlines"
  end
rescue => caught
  caught
end
puts error.full_message(highlight: false, error_highlight: false)
p error, error.cause.key, error.backtrace_locations.first.lineno
