p Process::UID.from_name("root"), Process::GID.from_name(12), Process::Sys.geteuid == Process::UID.eid
p Process::Sys.setresuid(-1, -1, -1), Process::GID.grant_privilege(Process.egid) == Process.egid
begin
  Process.euid = "no such user"
rescue ArgumentError => error
  p error
end
p Process.times.class, Process.clock_getres(:TIME_BASED_CLOCK_REALTIME), "secret".crypt("ab")
