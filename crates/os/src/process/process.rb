# This process, its clocks and limits, and waiting for its children.
module Process
  WNOHANG = 1
  WUNTRACED = 2
  PRIO_PROCESS = 0
  PRIO_PGRP = 1
  PRIO_USER = 2
  CLOCK_REALTIME = 0
  CLOCK_MONOTONIC = 1
  CLOCK_PROCESS_CPUTIME_ID = 2
  CLOCK_THREAD_CPUTIME_ID = 3
  CLOCK_MONOTONIC_RAW = 4
  CLOCK_REALTIME_COARSE = 5
  CLOCK_MONOTONIC_COARSE = 6
  CLOCK_BOOTTIME = 7
  CLOCK_REALTIME_ALARM = 8
  CLOCK_BOOTTIME_ALARM = 9
  CLOCK_TAI = 11
  RLIM_INFINITY = 0xffff_ffff_ffff_ffff
  RLIM_SAVED_CUR = RLIM_INFINITY
  RLIM_SAVED_MAX = RLIM_INFINITY
  RLIMIT_CPU = 0
  RLIMIT_FSIZE = 1
  RLIMIT_DATA = 2
  RLIMIT_STACK = 3
  RLIMIT_CORE = 4
  RLIMIT_RSS = 5
  RLIMIT_NPROC = 6
  RLIMIT_NOFILE = 7
  RLIMIT_MEMLOCK = 8
  RLIMIT_AS = 9
  RLIMIT_SIGPENDING = 11
  RLIMIT_MSGQUEUE = 12
  RLIMIT_NICE = 13
  RLIMIT_RTPRIO = 14
  RLIMIT_RTTIME = 15

  Tms = Primitive.rename_module(Struct.new(:utime, :stime, :cutime, :cstime), "Process::Tms")

  # The thread that `detach` leaves waiting for a child.
  class Waiter < Thread
    class << self
      undef new
    end

    def pid = self[:pid]
  end

  class << self
    def last_status = $?
    def exit(...) = Kernel.exit(...)
    def exit!(...) = Kernel.exit!(...)
    def abort(...) = Kernel.abort(...)

    def fork
      pid = Primitive.to_int(Process._fork)
      return pid unless pid == 0

      Primitive.process_finish_with(proc { yield }) if block_given?
    end

    def _fork = Primitive.process_fork
  end

  module_function

  def wait(pid = -1, flags = 0)
    status = Runtime.wait_for_child(pid, flags || 0)
    Primitive.set_last_status(status)
    status&.pid
  end
  alias waitpid wait

  def wait2(pid = -1, flags = 0) = Process.wait(pid, flags)&.then { |child| [child, $?] }
  alias waitpid2 wait2
  module_function :waitpid, :waitpid2

  def waitall
    all = []
    all << wait2 while true
  rescue Errno::ECHILD
    all
  end

  def detach(pid)
    pid = Primitive.to_int(pid)
    waiter = Waiter.start do
      wait2(pid)[1]
    rescue Errno::ECHILD
      Runtime.child_status(pid, 0)
    end
    waiter[:pid] = pid
    waiter
  end

  def daemon(keep_folder = nil, keep_streams = nil)
    Runtime.check_boolean(keep_folder || false, "nochdir")
    Runtime.check_boolean(keep_streams || false, "noclose")
    exit!(true) if Primitive.process_fork != 0
    setsid
    exit!(true) if Primitive.process_fork != 0
    Dir.chdir("/") unless keep_folder
    File.open(File::NULL, "r+") { |null| 3.times { |fd| Primitive.io_dup2(null.fileno, fd) } } unless keep_streams
    0
  end

  def times = Tms.new(*Primitive.process_times)
  def getrlimit(resource) = Primitive.process_getrlimit(Runtime.resource_limit(resource, "RLIMIT_", "name"))

  def setrlimit(resource, soft, hard = soft)
    soft, hard = [soft, hard].map { |limit| Runtime.resource_limit(limit, "RLIM_", "value") }
    Primitive.process_setrlimit(Runtime.resource_limit(resource, "RLIMIT_", "name"), soft, hard)
  end

  def maxgroups = Runtime.max_groups || 65_536

  def maxgroups=(count)
    count = Primitive.to_int(count)
    raise ArgumentError, "maxgroups #{count} should be positive" if count <= 0

    Runtime.max_groups = [count, 65_536].min
  end

  def warmup
    GC.start
    true
  end
end

module Runtime
  class << self
    attr_accessor :max_groups
  end

  def self.resource_limit(value, prefix, kind)
    name = Symbol === value ? value.name : Primitive.try_string(value)
    return Primitive.to_int(value) unless name
    return Process.const_get("#{prefix}#{name}") if name.match?(/\A[A-Z_]+\z/) && Process.const_defined?("#{prefix}#{name}")

    raise ArgumentError, "invalid resource #{kind}: #{name}"
  end

  # The status of a child, or nil if none has changed and the flags say not to wait.
  def self.wait_for_child(pid, flags)
    flags = Primitive.to_int(flags)
    scheduler = Primitive.scheduler_with(:process_wait) if flags & Process::WNOHANG == 0
    return scheduler.process_wait(Primitive.to_int(pid), flags).tap { raise Errno::ECHILD if it&.pid == -1 } if scheduler

    Primitive.process_wait(pid, flags)&.then { |child, bits| child_status(child, bits) }
  end
end
