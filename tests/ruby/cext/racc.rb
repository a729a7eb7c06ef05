#: racc/cparse runs a parser, pulling tokens or having them pushed. The tables are for `sum: sum "+" NUMBER | NUMBER`.
require "racc/parser"

class Sum < Racc::Parser
  Racc_debug_parser = false
  Racc_arg = [[3, 2, 4, 5, 6],
              [1, 0, 1, 3, 4],
              [-3, -3, -2, -3, -3, 7, -1],
              [-2, 0, nil, 3, 1, nil, nil],
              [1],
              [1],
              [nil, nil],
              [nil, 0], 4, [0, 0, :racc_error, 3, 5, :_reduce_1, 1, 5, :_reduce_none], {false => 0, error: 1, "+" => 2, NUMBER: 3}, 7, 3, true]

  def _reduce_1(values, _stack, _result) = values[0] + values[2]
  def _reduce_none(values, _stack, _result) = values[0]
  def token_to_str(token) = "token #{token}"
  def next_token = @tokens.shift
  def pull(*tokens) = (@tokens = tokens).then { do_parse }
  def push(*tokens) = yyparse(tokens, :each)
end

tokens = [[:NUMBER, 1], ["+", nil], [:NUMBER, 41], [false, nil]]
p Racc::Parser::Racc_Runtime_Type, Sum.new.pull(*tokens), Sum.new.push(*tokens), (Sum.new.pull(["+", nil]) rescue $!.class)
