# The files that ARGV names, or else standard input, read as one stream.
module Runtime
  class ArgumentFiles
    include Enumerable

    attr_reader :argv, :lineno, :inplace_mode

    def initialize(*argv)
      @argv = argv
      @lineno = 0
    end

    def initialize_copy(original)
      @argv = original.argv.dup
      self
    end

    def to_s = +"ARGF"
    alias inspect to_s

    def file = __current || @file
    def to_io = file.to_io
    def filename = file && @name
    alias path filename
    def fileno = __stream("no stream").fileno
    alias to_i fileno
    def pos = __stream("no stream to tell").pos
    alias tell pos
    def seek(...) = __stream("no stream to seek").seek(...)

    def pos=(position)
      __stream("no stream to set position").pos = position
    end

    def lineno=(number)
      $. = @lineno = Primitive.to_int(number)
    end

    def rewind
      stream = __stream("no stream to rewind")
      self.lineno -= stream.lineno
      stream.rewind
    end

    def eof? = (__current || raise(IOError, "closed stream")).eof?
    alias eof eof?
    def closed? = file.closed?

    def skip
      __finish if @reading
      self
    end

    def close
      __finish if __current
      @lineno = 0 if @argv.empty?
      self
    end

    def binmode? = !!@binmode

    def binmode
      @binmode = true
      @file.binmode if @reading
      self
    end

    def external_encoding = @encodings ? @encodings[0] : Encoding.default_external
    def internal_encoding = @encodings ? @encodings[1] : Encoding.default_internal

    def set_encoding(...)
      stream = __stream("no stream to set encoding").set_encoding(...)
      @encodings = [stream.external_encoding, stream.internal_encoding]
      self
    end

    def inplace_mode=(suffix)
      @inplace_mode = suffix ? -Primitive.to_str(suffix) : nil
    end

    def gets(*arguments, **options)
      line = __across { |stream| stream.gets(*arguments, **options) }
      self.lineno += 1 if line
      $_ = line
    end

    def getc = __across(&:getc)
    def getbyte = __across(&:getbyte)
    def readline(...) = gets(...) || raise(EOFError, "end of file reached")
    def readchar = getc || raise(EOFError, "end of file reached")
    def readbyte = getbyte || raise(EOFError, "end of file reached")

    def readlines(*arguments, **options)
      [].tap { |lines| __each_line(arguments, options, "readlines") { lines << it } }
    end
    alias to_a readlines

    def each_line(*arguments, **options, &)
      block_given? ? __each_line(arguments, options, "each_line", &) : enum_for(:each_line, *arguments, **options)
    end
    alias each each_line
    def each_byte(&) = block_given? ? __each(-> { getbyte }, &) : enum_for(:each_byte)
    def each_char(&) = block_given? ? __each(-> { getc }, &) : enum_for(:each_char)
    def each_codepoint(&) = block_given? ? __each(-> { getc&.ord }, &) : enum_for(:each_codepoint)

    def read(length = nil, buffer = nil)
      buffer &&= Primitive.to_str(buffer).clear
      while (stream = __current)
        part = stream.read(length)
        buffer = buffer ? buffer << part : part if part
        break if length && part && (length -= part.bytesize) == 0

        __finish
      end
      buffer
    end

    def readpartial(length, buffer = nil) = __partial(buffer, true) { |stream| stream.readpartial(length, buffer) }

    def read_nonblock(length, buffer = nil, exception: true)
      Runtime.check_boolean(exception, "exception")
      __partial(buffer, exception) { |stream| stream.read_nonblock(length, buffer, exception:) }
    end

    def to_write_io = @output || raise(IOError, "not opened for writing")
    def write(...) = to_write_io.write(...)
    def print(...) = to_write_io.print(...)
    def printf(...) = to_write_io.printf(...)
    def puts(...) = to_write_io.puts(...)
    def putc(char) = to_write_io.putc(char)
    def <<(object) = to_write_io << object && self

    private

    def __follow(argv) = tap { @argv = argv }
    def __stream(complaint) = __current || raise(ArgumentError, complaint)

    # The stream being read, after opening the next if the last is finished.
    def __current
      return @name == "-" ? @file = $stdin : @file if @reading
      return if @argv.empty? && @file

      @name = @argv.empty? ? +"-" : File.path(@argv.shift)
      @file = @name == "-" ? $stdin : File.new(@name)
      __edit_in_place if @inplace_mode && @name != "-"
      @file.binmode if @binmode
      @file.set_encoding(*@encodings) if @encodings
      @reading = true
      @file
    end

    def __edit_in_place
      @inplace_mode.empty? ? File.unlink(@name) : File.rename(@name, @name + @inplace_mode)
      $stdout = @output = File.new(@name, "w", @file.stat.mode)
    end

    def __finish
      @file.close unless @name == "-"
      @output&.close
      $stdout = STDOUT if @output
      @output = @reading = nil
    end

    def __across
      while (stream = __current)
        result = yield stream
        return result if result

        __finish
      end
    end

    def __each_line(arguments, options, caller, &)
      separator, limit = Primitive.io_line_arguments(arguments, caller)
      __each(-> { gets(separator, limit, **options) }, &)
    end

    def __each(source)
      while (item = source.call)
        yield item
      end
      self
    end

    def __partial(buffer, exception)
      buffer&.clear
      if (stream = __current)
        result = begin
          yield stream
        rescue EOFError
          nil
        end
        return result if result

        __finish
        return buffer || +"" unless @argv.empty?
      end
      raise EOFError, "end of file reached" if exception
    end
  end
end

class Object
  ARGV = []
  ARGF = Primitive.rename_module(Runtime::ArgumentFiles, "ARGF.class").new.__send__(:__follow, ARGV)
end
