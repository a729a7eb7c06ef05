# A long string knows whether it is ASCII and well-formed after each cut from it. CRuby wrongly says that one is not ASCII.
def facts(text) = [text.size, text.ascii_only?, text.valid_encoding?, text[-1], text[0]]

%w[UTF-8 BINARY].product(["é#{"a" * 300}", "#{"a" * 300}é", "é#{"a" * 300}é"]) do |encoding, source|
  fresh = -> { source.dup.force_encoding(encoding).tap(&:valid_encoding?) }
  p facts(fresh[][1..]), facts(fresh[].byteslice(1..)), facts(fresh[].byteslice(2..)), facts(fresh[].chop!)
  p facts(fresh[].tap { it.slice!(0) }), facts(fresh[].tap { it.slice!(-1) }), facts(fresh[].tap { it[0] = "x" })
  p facts(fresh[].insert(5, "\xE3".dup.force_encoding(encoding))), facts(fresh[].insert(-1, "あ".dup.force_encoding(encoding)))
end
p "a8".succ!, "a9".succ!, "az".succ!, ("😀" * 16)[-16], ("😀" * 16)[-17]
