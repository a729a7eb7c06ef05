match = /(?<key>\w+)=(?<value>é+)?/.match("ü k=éé!")
p match, match.offset(:value), match.byteoffset(0), match.pre_match, match.named_captures, match.values_at(0, :key)
p "abc" =~ /(x)?(b)/, [$`, $&, $', $+, $1, $2], /z/ === :a, $~
/(?<year>\d{4})/ =~ "in 1995"
p year
p %r{a/b}mi, /a#{/b/i}/, /(?x:a)/.to_s, Regexp.union("a.", /b/i), Regexp.escape("a b*\n"), /\xFF/n.encoding
p((Regexp.new("(?<=a*)") rescue $!.message), (/é/ =~ "\xFF".b rescue $!.class), (match[:other] rescue $!.message))
p "aéあ".scan(/\p{InBasicLatin}|\p{In_Hiragana}/), "é".match?(/\P{InLatin-1 Supplement}/)
