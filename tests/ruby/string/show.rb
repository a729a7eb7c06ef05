p "a\e\0\u200b\xFF\#{", "é".b, "é".encode("UTF-16LE"), "é\n".dump, "é\n".dump.undump
p :a?, :"a b", :[]=, :$1, :@a, :"9", :é
puts format("%5d|%-5s|%05.1f|%+x|%#o|%b|%x|%c|%%", 42, :a, 2.25, -255, 8, 5, -256, 233)
puts format("%e %g %g %a %.2f %.20f", 1234.5, 1e-5, 100000.0, 0.75, 10**20, 1r / 3)
puts format("%<a>03d %{b}", a: 1, b: 2), format("%2$s %1$s", 1, 2), format("%*d", -3, 1) + "|"
p((format("%d") rescue $!.message), (format("%<a>d", {}) rescue $!.message))
