# no-gc-stress
require "prism"

source = <<~'RUBY'
  # frozen_string_literal: true
  def f(a, b = 2**70) = [a&.+(1.5), :é, "#{b}", `ls`, %w[x y]]
  -> do { a: 1 } end
RUBY
result = Prism.parse_lex(source, line: 3)
puts result.value[0].inspect
p result.value[1].map { |token, _| token.type }, result.magic_comments.map(&:key), result.comments.map(&:slice)
p Prism.parse("1 +").errors.map { |error| [error.type, error.location.start_offset, error.level] }
p Prism.parse("a", scopes: [[:a]]).value.statements.body.first.type
p Prism.parse("a", freeze: true).value.statements.body.first.then { |call| [call.frozen?, call.message] }
p Prism.parse_success?("yield", partial_script: true), Prism::StringQuery.new("A").constant?
