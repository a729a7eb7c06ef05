# A stream that writes to the host.
module Balas
  class Console
    def self.for(stream) = (@streams ||= [new(0), new(1)])[stream]

    def initialize(stream)
      @stream = stream
    end

    def write(*values) = values.sum { Primitive.console_write(@stream, it) }

    def <<(value)
      write(value)
      self
    end

    def print(*values)
      write(*values)
      nil
    end

    def printf(*values) = (print(Kernel.format(*values)) unless values.empty?)

    def putc(char)
      write(String === char ? char[0, 1] : (Primitive.to_int(char) & 0xff).chr)
      char
    end

    def flush = self
    def sync = true
    def tty? = false
    alias isatty tty?

    def sync=(on)
      on
    end
  end
end
