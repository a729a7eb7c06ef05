#: strscan matches with our regexps, through Onigmo's functions.
require "strscan"

scanner = StringScanner.new("héllo, wörld 42\nnext")
p scanner.scan(/(?<word>\p{L}+)(x)?/), scanner[:word], scanner[2], scanner.captures, scanner.pos, scanner.charpos
p scanner.scan(/\d/), scanner.skip(", "), scanner.check_until(/\d/), scanner.scan_until(/ /), scanner.pre_match
p scanner.scan_integer, scanner.getch, scanner.beginning_of_line?, scanner.match?(/\Ane/), scanner.named_captures
p scanner.dup.scan(/^\w+\z/), scanner.rest, (scanner[:none] rescue $!.class)

anchored = StringScanner.new("ab", fixed_anchor: true)
p anchored.getch, anchored.scan(/\Ab/), anchored.scan(/(?<=a)b/), anchored.eos?
p((StringScanner.new("é").scan(Regexp.new("\xff".b)) rescue $!.class))
