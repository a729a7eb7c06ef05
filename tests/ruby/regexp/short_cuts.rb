# Patterns whose searches skip places, or take a class a run at a time, must find what plain ones would.
SUBJECTS = ['say "a\"b\\\\" and "é\\', "ab1 é2 x", "1", "", "a\nb\n", "aa11éé"].freeze
[
  /"(?:[^"\\]|\\.)*"/, /(?:\\.|[^"\\])*b/, /(?:[a-z]|\d\d|é\d)*\z/, /(?:\w|a1)*1/, /(\w)(\d)/, /[a-zé]\d?$/, /\b[a-z]+\d/,
  /\w{2}\d/, /[é\d]+?\s/, /(?<=a)\w\b/, /$/, /é/
].each do |pattern|
  p pattern, SUBJECTS.map { [it.scan(pattern), it.rindex(pattern), it.rindex(pattern, 2)] }
end

match = /(?<year>\d+)(?<sign>x)?/.match("in 2024")
p match.deconstruct_keys([:sign, :year]), match.deconstruct_keys([:year, :other]), match.deconstruct_keys([:a, :b, :c])
p match.values_at(:year, -1, 0, 9), match.values_at(0..1, "year")
