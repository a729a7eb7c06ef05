# Changing the process's user and group, in the portable terms of Process::UID and Process::GID.
module Process
  module Sys; end

  module UID
    def self.eid=(id)
      grant_privilege(id)
    end

    module_function

    def change_privilege(id) = Sys.setresuid(id, id, id) || id
    def grant_privilege(id) = Sys.setresuid(-1, id, from_name(id) == rid ? -1 : id) || id
    def re_exchange = rid.tap { Sys.setresuid(eid, it, it) }
    def re_exchangeable? = true
    def sid_available? = true
    def switch(&) = Runtime.switch_identity(UID, :euid=, &)
  end

  module GID
    def self.eid=(id)
      grant_privilege(id)
    end

    module_function

    def change_privilege(id) = Sys.setresgid(id, id, id) || id
    def grant_privilege(id) = Sys.setresgid(-1, id, from_name(id) == rid ? -1 : id) || id
    def re_exchange = rid.tap { Sys.setresgid(eid, it, it) }
    def re_exchangeable? = true
    def sid_available? = true
    def switch(&) = Runtime.switch_identity(GID, :egid=, &)
  end

  module_function

  def uid=(id)
    Sys.setresuid(id, -1, -1)
  end

  def euid=(id)
    Sys.seteuid(id)
  end

  def gid=(id)
    Sys.setresgid(id, -1, -1)
  end

  def egid=(id)
    Sys.setegid(id)
  end
end

module Runtime
  SAVED_IDS = {}

  # Acts as the real id, or goes back to the effective one that was given up, for good or for the block.
  def self.switch_identity(ids, setter)
    before = ids.eid
    other = before == ids.rid ? SAVED_IDS[ids] : ids.rid
    raise Errno::EPERM if other.nil? || other == before

    SAVED_IDS[ids] = before unless before == ids.rid
    Process.__send__(setter, other)
    return before unless block_given?

    begin
      yield
    ensure
      Process.__send__(setter, before)
    end
  end
end
