#: date computes, parses and formats.
require "date"

date = Date.new(2024, 2, 29)
p date >> 12, date - Date.new(2000, 1, 1), date.cweek, date.strftime("%a %-d %B %Y, %j"), date.step(date + 2).map(&:day)
p Date.parse("3rd Feb 2001").iso8601, Date.strptime("12/31/99", "%D").year, (Date.new(2023, 2, 29) rescue $!)
moment = DateTime.new(2001, 2, 3, 4, 5, 6, "+09:00")
p moment.to_time.utc, moment.new_offset(0).to_s, Marshal.load(Marshal.dump(moment)) == moment, { date => 1 }[date.dup]
p Date.new(10**20).year
