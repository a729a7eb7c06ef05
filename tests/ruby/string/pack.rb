packed = [1, -2, 3.5, "ab", "f0", 300].pack("n l< G Z4 H2 w")
p packed, packed.unpack("n l< G Z4 H2 w"), packed.unpack1("C", offset: 1), "\1".unpack("CC")
p [233, 0x1f600].pack("U*"), "é😀".unpack("U*"), [2**64 - 1].pack("Q").unpack("q")
%w[m m0 u M].each { |letter| p text = ["h\xE9llo = wörld".b].pack(letter), text.unpack1(letter) }
p((["a"].pack("y") rescue $!.message), ("a".unpack("m0") rescue $!.message))
p "\x1Fa".unpack("H*@0h3@0B9@0b*"), ["x" * 50].pack("m"), ["abcdefg"].pack("m3"), "Y W\nJj*ZA==YQ".unpack1("m"), [0, 127, 128, 2**64].pack("w*")
