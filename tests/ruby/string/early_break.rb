# no-gc-stress. Blocks of `split` and `unpack` see what the arrays hold, and bit fields of long Integers.
texts = [7, 8, 9, 128, 129, 5000].flat_map { ["a," * it, "a,b,," * it + "c", "," * it + "x" + "," * it] }
texts.product([",", /(,)/, ""], [0, -1, 1500]) do |text, separator, limit|
  fields = []
  text.split(separator, limit) { fields << it }
  puts "#{text.size} #{separator} #{limit} differs" unless fields == text.split(separator, limit)
end
texts.product(["C*", "C10 a3 n*", "U*"]) do |text, template|
  items = []
  text.unpack(template) { items << it }
  puts "#{text.size} #{template} differs" unless items == text.unpack(template)
end

p ("a b " * 5000).split { break it }, ("ab" * 5000).unpack("C*") { break it }

number = 7**400
p [0, 5, 63, 64, 1000, 1120, 2000].product([0, 3, 64, 130]).map { |start, length| number[start, length] }
p (-number)[70, 9], number[60..70]
