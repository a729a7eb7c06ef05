# `=~` gives where the pattern began to match, and `index` where `\K` put the start.
pattern = /a\Kb/
$_ = "éab"
p $_ =~ pattern, pattern =~ $_, ~pattern, :xab =~ pattern, $~.begin(0), $_.index(pattern)
