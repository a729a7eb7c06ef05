# no-gc-stress
require "ripper"

source = "def f(a) = a + 1 # one\nputs <<~TEXT, :b\n  \#{f 2}\nTEXT\n"
p Ripper.tokenize(source)
p Ripper.lex("x = [1, 2]").map { |place, event, _, state| [place, event, state.to_s] }
p Ripper.sexp("a.b(1) { |c| c }"), Ripper.sexp("a +")

class Definitions < Ripper
  def on_def(name, *) = puts("#{name} is defined")
end
Definitions.parse(source)

class Constants < Ripper::Filter
  def on_const(token, found) = found << [token, lineno, column]
end
p Constants.new("A::B.c\nD").parse([])

["<<~A\n x\n", "def a\n", "1 + )"].each do |unfinished|
  errors, tokens = Ripper::Lexer.new(unfinished).scan.partition(&:message)
  p tokens.map(&:event), errors.size
end

p Ripper.sexp("<<~TEXT\n  one\n    two\nTEXT\n"), Ripper.lex("%w[a \n  b]").map { |place, _, text| [place, text] }
