# no-gc-stress
# Each of these takes a plain backtracker exponential or quadratic time, which the timeout would end.
Regexp.timeout = 20
subject = "#{"a" * 50_000}!"
patterns = [
  /^(a*)*$/, /^(a|aa)*$/, /^(?:a?){30}a{30}b/, /^(\w+\s?)*$/, /(?!(?:a|aa)*b)c/, /(?>a*)*b/, /(?<=a)(a*)*b/,
  /^(.*a){12}b/, /(a|aa)+?b/i, /a*a*a*a*b/, /\s*a+\s*$/, /(a{2,3}){2,}b/
]
p patterns.map { Regexp.linear_time?(it) }.uniq, patterns.map { it.match(subject)&.begin(0) }

referring = Regexp.new('^(a*)*\1b$', timeout: 0.05)
p Regexp.linear_time?(referring), (referring.match?("#{"a" * 60}!b") rescue $!)
