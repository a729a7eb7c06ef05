text = +"héllo"
text[1] = "e"
text << 233 << "!"
p text, text.insert(-2, "?"), text.slice!(0, 2), text.chomp!("x"), text.chop!, text.prepend(text)
p "straße".upcase, "ǆa".capitalize, "aB".swapcase, "İ".downcase(:turkic), "ß".casecmp?("SS")
p "\0 a b\t\0".strip, "xxaxx".lstrip("x"), "a\r\n".chomp, "é".center(4, "ab"), "añb".reverse
p "hello".tr("a-y", "b-z"), "hello".tr_s("^h", "é"), "hello".delete("l-o", "^o"), "aaabb".squeeze("a"), "hello".count("lo")
p %w[az zz a9 1.9 Zz - 1.z].map(&:succ), "8".upto("11").to_a, "y".upto("ab").to_a
p((text.freeze << "x" rescue $!.class), ("a" * -1 rescue $!.message), ("é" + "\xFF".b rescue $!.message))
