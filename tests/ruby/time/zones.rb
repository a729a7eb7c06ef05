# Calendar readings in UTC, at fixed offsets and across a change to daylight saving.
ENV["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
before = Time.local(2024, 3, 31, 1, 59, 59)
p before, before + 1, (before + 1).zone, (before + 1).dst?, Time.local(2024, 3, 31, 2, 30)
p Time.at(1.5r, in: "-03:30"), Time.new("2000-01-02 03:04:05.25 UTC").to_f, Time.utc(2023, 2, 31), Time.utc(-12_345).wday
p Time.utc(2021, 1, 3, 15).strftime("%G-W%V-%u %-I%P %j %10.3N %^b %s"), Time.at(0, 1234, :nsec).utc.round(6).iso8601(7)
p Time.utc(2000) <=> Time.new(2000, 1, 1, 1, 0, 0, "+01:00"), Time.utc(2001) - Time.utc(2000)
