#: a negative group number counts back from the last group, and never reaches the whole match.
match = "ab".match(/(a)(b)/)
p match[-1], match[-2], match[-3], match[-3.0], match[1.9], Regexp.last_match(-3)
p match.values_at(-3, -2), match.values_at(-3..-1, -3, -3.0), match[-3..], match[-3, 1]
p (match[nil] rescue $!), (match.values_at(Object.new) rescue $!)
