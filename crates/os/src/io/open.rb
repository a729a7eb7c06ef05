# Opening streams, and the class methods that open, use and close one.
class IO
  class << self
    def new(...)
      warn "#{self}::new() does not take block; use #{self}::open() instead", uplevel: 0 if block_given?
      super
    end

    def for_fd(fd, mode = nil, **options) = allocate.tap { |io| io.__send__(:__adopt, fd, mode, options) }

    def open(*arguments, **options, &block) = __lend(Primitive.instantiate(arguments, options), &block)

    def sysopen(path, mode = nil, permissions = nil)
      Primitive.io_sysopen(path, Runtime::OpenMode.new(mode, {}).flags, permissions || 0o666)
    end

    def pipe(external = nil, internal = nil, **options)
      reader, writer = Primitive.io_pipe.zip([File::RDONLY, File::WRONLY]).map do |fd, mode|
        allocate.tap { |io| io.__send__(:initialize, fd, mode) }
      end
      writer.sync = true
      [reader, writer].each(&:binmode) if options[:binmode]
      reader.set_encoding(external, internal, **options) if external
      return [reader, writer] unless block_given?

      begin
        yield reader, writer
      ensure
        reader.close
        writer.close
      end
    end

    def popen(*arguments, **options, &block)
      environment = Primitive.try_hash(arguments.first) && arguments.shift if arguments.size > 1
      options = arguments.pop.merge(options) if Hash === arguments.last
      unless (1..2).cover?(arguments.size)
        raise ArgumentError, "wrong number of arguments (given #{arguments.size}, expected 1..2)"
      end

      own = options.slice(:mode, :flags, :encoding, :external_encoding, :internal_encoding, :binmode, :textmode, *Runtime::OpenMode::TRANSCODING)
      mode = Runtime::OpenMode.new(arguments[1], own)
      words = Primitive.try_array(arguments[0])&.dup
      if words
        at = Hash === words[0] ? 1 : 0
        words[at] = [words[at], words[at]] unless Array === words[at]
      end
      unless arguments[0] == "-"
        command = Runtime::Command.new([*([environment] if environment), *(words || [Primitive.to_str(arguments[0])])],
                                   options.except(*own.keys))
      end
      io = allocate.__send__(:__run, command, mode)
      return __lend(io, &block) if io
      return unless block

      yield nil
      [$stdout, $stderr].each(&:flush)
      exit!(true)
    end

    def read(path, length = nil, offset = nil, **options)
      whole = Primitive.io_read_file(path, false) if length.nil? && offset.nil? && options.empty?
      return whole if whole

      offset = Primitive.to_int(offset) unless offset.nil?
      raise ArgumentError, "negative offset #{offset} given" if offset&.negative?

      __with_file(path, File::RDONLY, options) do |file|
        file.seek(offset) if offset
        file.read(length)
      end
    end

    def binread(path, length = nil, offset = nil)
      whole = Primitive.io_read_file(path, true) if length.nil? && offset.nil?
      return whole if whole

      File.open(File.path(path), "rb") do |file|
        file.seek(offset) if offset
        file.read(length)
      end
    end

    def write(path, text, offset = nil, **options) = __write(path, text, offset, options, false)
    def binwrite(path, text, offset = nil, **options) = __write(path, text, offset, options, true)

    def readlines(path, *arguments, chomp: false, **options)
      __with_file(path, File::RDONLY, options) { |file| file.readlines(*arguments, chomp:) }
    end

    def foreach(path, *arguments, chomp: false, **options, &block)
      return enum_for(:foreach, path, *arguments, chomp:, **options) unless block

      __with_file(path, File::RDONLY, options) { |file| file.__send__(:__each_line, arguments, chomp, "foreach", &block) }
      $_ = nil
    end

    def copy_stream(source, target, length = nil, offset = nil)
      unless source.respond_to?(:readpartial) || (source.respond_to?(:read) && !source.respond_to?(:to_path))
        return copy_stream(source.to_io, target, length, offset) if source.respond_to?(:to_io)

        return File.open(File.path(source), "rb") { |file| copy_stream(file, target, length, offset) }
      end
      unless IO === target || (target.respond_to?(:write) && !target.respond_to?(:to_path))
        return copy_stream(source, target.to_io, length, offset) if target.respond_to?(:to_io)

        return File.open(File.path(target), "wb") { |file| copy_stream(source, file, length, offset) }
      end
      raise ArgumentError, "cannot specify src_offset for non-IO" if offset && !(IO === source)

      __copy(source, target, length && Primitive.to_int(length), offset && Primitive.to_int(offset))
    end

    private

    def __lend(io)
      return io unless block_given?

      begin
        yield io
      ensure
        begin
          io.close unless io.closed?
        rescue IOError => error
          raise unless error.message == "closed stream"
        end
      end
    end

    def __with_file(path, flags, options, &)
      path = File.path(path)
      if options[:open_args]
        arguments = Primitive.to_array(options[:open_args]).dup
        keywords = Hash === arguments.last ? arguments.pop : {}
        File.open(path, *arguments, **keywords, &)
      else
        File.open(path, (flags unless options[:mode]), **options, &)
      end
    end

    def __write(path, text, offset, options, binary)
      __with_file(path, File::WRONLY | File::CREAT | (offset ? 0 : File::TRUNC), options) do |file|
        file.binmode if binary
        file.seek(offset) if offset
        file.write(text)
      end
    end

    def __copy(source, target, length, offset)
      copied = 0
      chunk = String.new
      Primitive.io_check_writable(target) if IO === target
      until length && copied >= length
        size = length ? [length - copied, 65_536].min : 65_536
        begin
          if offset then source.pread(size, offset + copied, chunk)
          elsif source.respond_to?(:readpartial) then source.readpartial(size, chunk)
          else break unless source.read(size, chunk)
          end
        rescue EOFError
          break
        end
        IO === target ? Primitive.io_write_raw(target, chunk) : target.write(chunk.dup)
        copied += chunk.bytesize
      end
      copied
    end
  end

  def initialize(fd, mode = nil, **options) = __adopt(fd, mode, options)

  def reopen(source, mode = nil, **options)
    Primitive.check_frozen
    if mode.nil? && options.empty? && (io = IO.try_convert(source))
      return Primitive.io_become(io, true)
    end

    path = File.path(source)
    mode = Primitive.io_reopen_flags if mode.nil? && !options[:mode]
    File.open(path, mode, **options) { |file| Primitive.io_become(file, false) }
  end

  private

  def __adopt(fd, mode, options)
    fd = Primitive.to_int(fd)
    actual = Primitive.io_status_flags(fd)
    mode = Runtime::OpenMode.new(mode, options, actual)
    raise Errno::EINVAL if mode.bits & 3 & ~((actual & 3) + 1) != 0

    __attach(fd, mode, options[:path] && Primitive.to_str(options[:path]).dup)
  end

  def __open(path, mode, permissions, options)
    path = File.path(path)
    raise ArgumentError, "perm specified twice" if permissions && options[:perm]

    mode = Runtime::OpenMode.new(mode, options)
    __attach(Primitive.io_sysopen(path, mode.flags, permissions || options[:perm] || 0o666), mode, path.dup)
  end

  def __attach(fd, mode, path, bits = mode.bits)
    Primitive.io_attach(fd, bits, path)
    __use_encodings(mode.external, mode.internal, mode.transcoding, bits & Runtime::OpenMode::BY_BOM != 0)
  end

  # Connects to `command`, or to a forked child if it is nil. The child gets nil.
  def __run(command, mode)
    from_child, child_out = IO.pipe if mode.bits & Runtime::OpenMode::READ != 0
    child_in, to_child = IO.pipe if mode.bits & Runtime::OpenMode::WRITE != 0
    if command
      command.connect(1, child_out) if child_out
      command.connect(0, child_in) if child_in
    end
    unless (pid = command ? command.spawn : Process.fork)
      STDOUT.reopen(child_out) if child_out
      STDIN.reopen(child_in) if child_in
      STDOUT.sync = STDERR.sync = true
      return
    end
    main = from_child || to_child
    main.autoclose = false
    __attach(main.fileno, mode, nil, mode.bits | Runtime::OpenMode::SYNC_MODE)
    Primitive.io_own_child(pid, from_child && to_child)
    self
  ensure
    [child_out, child_in, *([from_child, to_child] unless pid)].each { |io| io&.close }
  end
end

module Kernel
  def open(target, *arguments, **options, &block)
    return File.open(File.path(target), *arguments, **options, &block) unless target.respond_to?(:to_open)

    opened = target.to_open(*arguments, **options)
    return opened unless block

    begin
      yield opened
    ensure
      opened.close if opened.respond_to?(:close)
    end
  end
  module_function :open
end
