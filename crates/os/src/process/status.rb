# How a child ended or stopped, as `wait` reports it.
module Process
  class Status
    class << self
      undef new

      def wait(pid = -1, flags = 0)
        Runtime.wait_for_child(pid, flags || 0)
      rescue Errno::ECHILD
        Runtime.child_status(-1, 0)
      end
    end

    attr_reader :pid

    def to_i = @bits
    def ==(other) = @bits == (Status === other ? other.to_i : other)
    def exited? = @bits & 0x7f == 0
    def stopped? = @bits & 0xff == 0x7f
    def signaled? = !exited? && @bits & 0x7f != 0x7f
    def coredump? = signaled? && @bits & 0x80 != 0
    def exitstatus = (@bits >> 8 & 0xff if exited?)
    def stopsig = (@bits >> 8 & 0xff if stopped?)
    def termsig = (@bits & 0x7f if signaled?)
    def success? = (exitstatus == 0 if exited?)
    def inspect = "#<#{self.class}: #{self}>"

    def to_s
      return "pid #{@pid} exit #{exitstatus}" if exited?

      signal = stopsig || termsig
      name = Signal.signame(signal)
      text = name ? "SIG#{name} (signal #{signal})" : "signal #{signal}"
      "pid #{@pid} #{"stopped " if stopped?}#{text}#{" (core dumped)" if coredump?}"
    end

    private

    def __fill(pid, bits)
      @pid = pid
      @bits = bits
      self
    end
  end
end

module Runtime
  # `bits` are those that the system gives `wait`.
  def self.child_status(pid, bits) = Process::Status.allocate.__send__(:__fill, pid, bits)
end
