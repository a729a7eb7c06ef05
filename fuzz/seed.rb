# Writes a few well-formed inputs for each target under `corpus`, for the fuzzer to start from.
values = [
  [1, -300, 2**70, 1.5, :a, "é", "é".encode("UTF-16LE"), nil], Hash.new(1).merge(a: [[]]), {}.compare_by_identity, 1..2, /é/i,
  2/3r, Complex(1, 2.5), Time.at(1, 1/3r, in: "+01:00"), Set[1], Random.new(1), RuntimeError.new("a"), Comparable,
  Object.new.extend(Comparable), [].tap { it << it }
]
{
  marshal: values.map { Marshal.dump(it)[2..] },
  regexp: ["\0(?<a>\\p{L}+|[^a-z&&\\d]{1,3}?)\\k<a>\\g<a>\nééa", "\4(?<=a|bc)(?>\\X*+)(?~é)(a)?(?(1)b|\\R)\\b$\nabc", "\x0d(?i:\\xff[[:alpha:]])\\K\nb"],
  pack: ["Cs>l!<G a3Z*U2wm0@2Xx\nabcdefghijklmnopqrstuvwxyz0123456789", "H*B3uM #\nab=41"],
  sprintf: ["%-+08.3d %#x %*s %c %10.4g %a %p %%", "%2$b %1$e", "%<a>5.1f %{b}"],
  strftime: ["%^10a %-d %::z %EY %9N %c %s %G%V", "2020-01-02 03:04:05.25 +09:00"],
  numbers: ["-0x1_f", " 1_0.5e-3", "2/3", "1.5+2i", "1@2", "0x1.8p3"]
}.each do |target, inputs|
  folder = Pathname(__dir__).join("corpus", target.name).mkpath
  inputs.each_with_index { |input, index| folder.join("seed#{index}").binwrite(input) }
end
