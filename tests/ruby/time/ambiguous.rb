# A reading that clocks show twice means the later moment, unless the earlier is asked for.
ENV["TZ"] = "EST5EDT,M4.1.0,M10.5.0"
p Time.local(2005, 10, 30, 1, 0, 0), Time.new(2005, 10, 30, 1, 0, 0)
[true, false, nil].each { |dst| p Time.local(0, 0, 1, 30, 10, 2005, nil, nil, dst, nil) }
p Time.new(2005, 10, 30, 1, 0, 0, :dst), Time.new(2005, 10, 30, 1, 0, 0, :std)
