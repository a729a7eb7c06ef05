# Times to and from text, and rounded.
ENV["TZ"] = "XT-3"
["2020-01-02 03:04:05", "2020-02-28T03:04:05.25Z", "2020-01-02 03:04:05.1234567891 -09:30", "2020-01-02 03:04:60+0100",
 "2020-01-02 24:00:00 A", "2020-01-02 03:04:05 ", "2020-13-02 03:04:05", "2020-01-02 03:04:05.", "2020-01-02 03:04:05 +99"].each do |text|
  p((Time.new(text) rescue $!.class))
end
time = Time.new("1969-12-31 23:59:58.987654321", in: "-03:30:15")
p time.strftime("%F %T.%3N %z %:z %::z %:::z %10z %^c %12D %-m %_d %y %E !"), time.deconstruct_keys([:mon, :nope, :dst, :subsec])
p [0, 2, 12].map { [time.floor(it), time.round(it), time.ceil(it)].map(&:subsec) }, Time.at(-1/3r).round(11).subsec
p((time.strftime("%Y %-") rescue $!))
