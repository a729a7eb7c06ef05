text = "héllo wörld"
p text[1], text[-5, 2], text[1..3], text[11], text[11, 1], text[/w(.)/, 1], text["wör"]
p text.index("ö"), text.rindex("l"), text.index(/l/, 4), text.byteindex("w"), text.partition(" "), text.rpartition(/l/)
p text.start_with?(/h./), $~, text.end_with?("d"), "é".start_with?("\xC3")
p " a  b\tc ".split, "a,b,,".split(","), "a,b,,".split(",", -1), "a1b2".split(/(\d)/), "abc".split("", 2)
p "a\r\nb\n\n\nc".lines(chomp: true), "a\n\n\nb".lines(""), "e\u0301x".grapheme_clusters
p "a-b".gsub(/(\w)-(\w)/, '\2\0\1'), "abc".gsub(//, "."), "abc".sub("b") { $` + $' }, "ab".gsub(/./, "a" => 1)
p "k=v x=y".scan(/(\w)=(\w)/), $~[0]
long = "añ語" * 40
p long[100], long[98], long[-1], long.index("語", 60), long.size
long.prepend("é")
p long[98], long.size, long.rindex("a"), long[3..5]
