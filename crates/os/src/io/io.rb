# The parts of IO that yield or choose encodings.
class IO
  include Enumerable
  include File::Constants

  SEEK_SET = 0
  SEEK_CUR = 1
  SEEK_END = 2
  SEEK_DATA = 3
  SEEK_HOLE = 4
  READABLE = 1
  PRIORITY = 2
  WRITABLE = 4

  module WaitReadable; end
  module WaitWritable; end
  class TimeoutError < IOError; end
  class EAGAINWaitReadable < Errno::EAGAIN; include WaitReadable; end
  class EAGAINWaitWritable < Errno::EAGAIN; include WaitWritable; end
  class EINPROGRESSWaitReadable < Errno::EINPROGRESS; include WaitReadable; end
  class EINPROGRESSWaitWritable < Errno::EINPROGRESS; include WaitWritable; end
  EWOULDBLOCKWaitReadable = EAGAINWaitReadable
  EWOULDBLOCKWaitWritable = EAGAINWaitWritable

  def self.select(readers, writers = nil, troubled = nil, timeout = nil)
    scheduler = Primitive.scheduler_with(:io_select)
    return scheduler.io_select(readers, writers, troubled, timeout) if scheduler

    sets = [readers, writers, troubled].map do |set|
      set.nil? || Array === set ? set.to_a : raise(TypeError, "wrong argument type #{set.class} (expected Array)")
    end
    watched = sets.zip([READABLE, WRITABLE, PRIORITY]).flat_map do |set, event|
      set.map { |object| [IO.try_convert(object) || raise(TypeError, "no implicit conversion of #{object.class} into IO"), event] }
    end
    ready = Primitive.io_poll(watched, Float::INFINITY.equal?(timeout) ? nil : timeout)
    sets.map { |set| set.select { ready.shift != 0 } } if ready.any? { |events| events != 0 }
  end

  def to_io = self

  def each_line(*arguments, chomp: false, **, &block)
    block ? __each_line(arguments, chomp, "each_line", &block) : enum_for(:each_line, *arguments, chomp:)
  end
  alias each each_line

  def readlines(*arguments, chomp: false, **)
    lines = []
    __each_line(arguments, chomp, "readlines") { |line| lines << line }
    lines
  end

  def each_byte
    return enum_for(:each_byte) unless block_given?

    while (byte = Primitive.io_read_byte)
      yield byte
    end
    self
  end

  def each_char
    return enum_for(:each_char) unless block_given?

    while (char = Primitive.io_read_char)
      yield char
    end
    self
  end

  def each_codepoint = block_given? ? each_char { |char| yield char.ord } : enum_for(:each_codepoint)

  def readbyte = Primitive.io_read_byte || raise(EOFError, "end of file reached")
  def readchar = Primitive.io_read_char || raise(EOFError, "end of file reached")

  def read_nonblock(length, buffer = nil, exception: true)
    Primitive.attr! arity: -2
    Runtime.check_boolean(exception, "exception")
    case (result = Primitive.io_read_nonblock(length, buffer))
    when false then exception ? raise(EAGAINWaitReadable, "read would block") : :wait_readable
    when nil then raise EOFError, "end of file reached" if exception
    else result
    end
  end

  def write_nonblock(text, exception: true)
    Primitive.attr! arity: -2
    Runtime.check_boolean(exception, "exception")
    Primitive.io_write_nonblock(text) || (exception ? raise(EAGAINWaitWritable, "write would block") : :wait_writable)
  end

  def wait_readable(timeout = nil) = (self if Primitive.io_check_readable(self) && __wait(READABLE, timeout))
  def wait_writable(timeout = nil) = (self if Primitive.io_check_writable(self) && __wait(WRITABLE, timeout))
  def wait_priority(timeout = nil) = (self if __wait(PRIORITY, timeout))

  def wait(*arguments)
    modes, others = arguments.partition { |argument| Symbol === argument }
    if modes.empty? && others.size == 2
      events = Primitive.to_int(others[0])
      return events > 0 ? __wait(events, others[1]) : raise(ArgumentError, "Events must be positive integer!")
    end
    raise ArgumentError, "timeout given more than once" if others.size > 1

    events = modes.inject(0) do |all, mode|
      case mode
      when :r, :read, :readable then all | READABLE
      when :w, :write, :writable then all | WRITABLE
      when :rw, :read_write, :readable_writable then all | READABLE | WRITABLE
      else raise ArgumentError, "unsupported mode: #{mode}"
      end
    end
    self if __wait(events == 0 ? READABLE : events, others[0])
  end

  def advise(advice, offset = 0, length = 0)
    raise TypeError, "wrong argument type #{advice.class} (expected Symbol)" unless Symbol === advice

    Primitive.io_advise(%i[normal random sequential willneed dontneed noreuse].index(advice), offset, length) or
      raise NotImplementedError, "Unsupported advice: #{advice.inspect}"
    nil
  end

  def set_encoding(external, internal = nil, **options)
    if internal
      external = Encoding.find(external)
      internal = Primitive.try_string(internal) || internal
      internal = internal == "-" ? false : Encoding.find(internal)
    elsif external
      external, internal, by_bom = Runtime::OpenMode.encodings(external)
    end
    if !(external || Encoding.default_external).ascii_compatible? && !internal && !by_bom && !binmode? && Primitive.io_readable
      raise ArgumentError, "ASCII incompatible encoding needs binmode"
    end

    __use_encodings(external, internal, Runtime::OpenMode.transcoding(options, binmode?), false)
  end

  def set_encoding_by_bom
    Primitive.check_frozen
    raise ArgumentError, "ASCII incompatible encoding needs binmode" unless binmode?
    raise ArgumentError, "encoding conversion is set" if internal_encoding
    raise ArgumentError, "encoding is set to #{external_encoding} already" if external_encoding != Encoding::BINARY

    __byte_order_mark&.tap { |encoding| Primitive.io_set_encodings(encoding, nil, nil) }
  end

  private

  def __each_line(arguments, chomp, caller)
    separator, limit = Primitive.io_line_arguments(arguments)
    raise ArgumentError, "invalid limit: 0 for #{caller}" if limit == 0

    while (line = Primitive.io_read_line(separator, limit, chomp))
      yield line
    end
    self
  end

  def __wait(events, timeout)
    scheduler = Fiber.current_scheduler
    ready = Primitive.io_poll([[self, events]], scheduler ? 0 : timeout)[0].nonzero?
    return ready if ready || !scheduler

    ready = Primitive.io_scheduled_wait(scheduler, events, timeout)
    Integer === ready ? ready.nonzero? : (events if ready)
  end

  def __use_encodings(external, internal, transcoding, by_bom)
    external = __byte_order_mark || external if by_bom
    source = external || Encoding.default_external
    internal = Encoding.default_internal if internal.nil?
    external = source if internal && source != Encoding::BINARY
    internal = nil if source == Encoding::BINARY || internal == source
    Primitive.io_set_encodings(external, internal || nil, transcoding)
    self
  end

  # Consumes a byte order mark, reading no further than one could reach, and returns its encoding.
  def __byte_order_mark
    return unless Primitive.io_readable

    seen = []
    while Runtime::BYTE_ORDER_MARKS.any? { |_, mark| mark.size > seen.size && mark.first(seen.size) == seen } && (byte = getbyte)
      seen << byte
    end
    name, mark = Runtime::BYTE_ORDER_MARKS.find { |_, bytes| seen.first(bytes.size) == bytes }
    seen.drop(mark ? mark.size : 0).reverse_each { |extra| ungetbyte(extra) }
    Encoding.find(name) if name
  end
end

class Object
  STDIN = Primitive.io_standard(0)
  STDOUT = Primitive.io_standard(1)
  STDERR = Primitive.io_standard(2)
end

module Kernel
  def select(...) = IO.select(...)
  def putc(char) = $stdout.putc(char)
  def gets(...) = $_ = ARGF.gets(...)
  def readline(...) = $_ = ARGF.readline(...)
  def readlines(...) = ARGF.readlines(...)

  # The library replaces this method as it loads.
  def pp(*objects)
    require "pp"
    pp(*objects)
  end

  module_function :select, :putc, :gets, :readline, :readlines, :pp

  def display(port = $stdout)
    port.write(self)
    nil
  end
end

module Runtime
  def self.check_boolean(value, name)
    true == value || false == value ? value : raise(ArgumentError, "expected true or false as #{name}: #{value.inspect}")
  end

  BYTE_ORDER_MARKS = {
    "UTF-8" => [0xef, 0xbb, 0xbf], "UTF-32LE" => [0xff, 0xfe, 0, 0], "UTF-16LE" => [0xff, 0xfe],
    "UTF-16BE" => [0xfe, 0xff], "UTF-32BE" => [0, 0, 0xfe, 0xff]
  }.freeze
end

class Binding
  # The library replaces this method as it loads.
  def irb(...)
    require "irb"
    irb(...)
  end
end
