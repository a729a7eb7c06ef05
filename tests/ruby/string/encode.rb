p "é€".encode("Windows-1252").bytes, "日本".encode("Shift_JIS").encode("EUC-JP").encode("UTF-8")
p "日a".encode("ISO-2022-JP").b, "a".encode("UTF-16").bytes
p "é<".encode("US-ASCII", xml: :attr), "é".encode("US-ASCII", fallback: { "é" => "e" }), "a\r\n".encode(universal_newline: true)
p "a\xE3\x81b\xFF".scrub, "a\xFF".scrub { it.unpack1("H*") }, "a\xFF".encode("UTF-16LE", invalid: :replace).bytes
p(("€".encode("ISO-8859-1") rescue $!.message), ("\xF1a".encode("UTF-16LE") rescue $!.message))
p Encoding.find("sjis"), Encoding::BINARY, Encoding.compatible?("a".b, "é"), Encoding.list.size
p "éが한".encode("UTF8-MAC").codepoints, "e\u0301か\u3099".dup.force_encoding("UTF8-MAC").encode("UTF-8").codepoints
p "aé\xFF".encode("US-ASCII", invalid: :replace, undef: :replace), "aé".encode("US-ASCII", undef: :replace, replace: "<>")
p(("aé\xFF".encode("US-ASCII", undef: :replace) rescue $!.class), "\xFF".b.encode("UTF-16LE", undef: :replace))
p "a\r\nb\rc<\n".encode(universal_newline: true), "a<'é\n".encode("US-ASCII", xml: :attr), "ǆÉΣ x".capitalize
converter = Encoding::Converter.new("EUC-JP", "ISO-8859-1")
p converter.convpath, converter.primitive_convert("a\xA4d".b, out = +""), out, converter.last_error.class, converter.putback
