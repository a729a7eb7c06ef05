# A Time's fields, in each zone that it is moved to.
ENV["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
time = Time.utc(2024, 7, 1, 2, 3, 4, 500_006)
[time, time.getlocal, time.getlocal("+05:45"), time.dup.localtime.getutc].each do |moved|
  p %i[year month mday hour min sec usec nsec yday wday utc? utc_offset isdst zone sunday? monday? ctime].map { moved.send(it) }
  p moved.xmlschema(2), moved == time
end
p Time.mktime(2024, 3, 10, 2, 30), Time.gm(2023, "dec", 31, 24), time - Time.at(0), time + 1/3r
