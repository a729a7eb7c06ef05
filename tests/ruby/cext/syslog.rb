#: syslog keeps its settings. Nothing is logged, so the system's log is never contacted.
require "syslog"

Syslog.open("name", Syslog::LOG_PID, Syslog::LOG_LOCAL0) do |log|
  log.mask = Syslog::LOG_UPTO(Syslog::LOG_ERR)
  p log, (Syslog.open rescue $!)
end
p Syslog.opened?
