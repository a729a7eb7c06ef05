def scope(secret) = binding
kept = scope(1) { :from_block }
kept.eval("secret += 1; added = secret * 10")
kept.local_variable_set(:extra, 3)
p kept.local_variables.sort, kept.eval("[secret, added, extra, yield]")

total = 0
[1, 2].each { |number| eval("total += number; hidden = 1") }
p total, defined?(hidden), eval("[__FILE__, __LINE__]", nil, "named.rb", 7)

class Widget
  SIZE = 4
  private
  eval "def inside = 1"
end
Widget.class_eval "def size = SIZE"
p Widget.private_instance_methods(false), Widget.new.size, Widget.new.instance_eval { inside }

["1 +* 2", "yield"].each do |source|
  eval(source, TOPLEVEL_BINDING, "broken.rb")
rescue SyntaxError => error
  puts error.message.lines.first(2)
end
