# IO's constants, and its methods that yield or take keywords.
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

  def advise(advice, offset = 0, length = 0)
    raise TypeError, "wrong argument type #{advice.class} (expected Symbol)" unless Symbol === advice

    Primitive.io_advise(%i[normal random sequential willneed dontneed noreuse].index(advice), offset, length) or
      raise NotImplementedError, "Unsupported advice: #{advice.inspect}"
    nil
  end

  private

  def __each_line(arguments, chomp, caller)
    separator, limit = Primitive.io_line_arguments(arguments, caller)
    while (line = Primitive.io_read_line(separator, limit, chomp))
      yield line
    end
    self
  end
end

class Object
  STDIN = Primitive.io_standard(0)
  STDOUT = Primitive.io_standard(1)
  STDERR = Primitive.io_standard(2)
end

module Runtime
  def self.check_boolean(value, name)
    true == value || false == value ? value : raise(ArgumentError, "expected true or false as #{name}: #{value.inspect}")
  end
end
