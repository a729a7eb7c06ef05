def listing(method) = RubyVM::InstructionSequence.of(method).disasm

puts RubyVM::InstructionSequence.compile("sum = 0; [1].each { sum += it }", "sum.rb").disasm
[[].method(:sample), Dir.method(:open), 1.method(:-@)].each do |method|
  puts listing(method).then { "#{it[/<internal:\w+>/]} #{it[/\w*invokebuiltin\w*/]}" }
end
p RubyVM::InstructionSequence.of("".method(:size)), defined?(Primitive)
