# Starting other programs: what the arguments of `spawn`, `exec`, `system` and `popen` mean.
module Runtime
  class Command
    SHELL_SYNTAX = /[*?{}\[\]<>()~&|\\$;'`"\n#]|\A\s*\w+=/n
    SHELL_WORDS = %w[
      ! . : alias bg break case cd command continue do done elif else esac eval exec exit export fc fg fi for getopts
      hash if in jobs read readonly return set shift then times trap type ulimit umask unalias unset until wait while
    ].freeze
    STREAMS = { in: 0, out: 1, err: 2 }.freeze

    # The program, as the user named it.
    attr_reader :name

    def initialize(arguments, options = {})
      options = options.merge(arguments.pop.to_hash) if arguments.size > 1 && !(Array === arguments.last) && Primitive.try_hash(arguments.last)
      changes = Primitive.try_hash(arguments.first) unless Array === arguments.first
      arguments.shift if changes
      raise ArgumentError, "wrong number of arguments (given 0, expected 1+)" if arguments.empty?

      @sources = {}
      @copies = {}
      @closed = []
      @limits = []
      read_program(*arguments)
      options.each { |key, value| read_option(key, value) }
      read_environment(changes || {})
    end

    # Gives the child `source`, an IO or what to pass to `File.open`, as its descriptor `fd`.
    def connect(fd, source) = @sources[fd] = source

    def spawn = launch(false)
    def exec = launch(true)

    # Runs it to the end and returns its status.
    def run = Process.wait2(spawn)[1]

    private

    def launch(replace)
      opened = {}.compare_by_identity
      moves = @sources.map do |fd, source|
        source = opened[source] ||= File.open(*source) if Array === source
        [Integer === source ? source : source.fileno, fd]
      end
      copies = @copies.map { |fd, source| [@copies.fetch(source, source), fd] }
      Primitive.process_launch(moves, copies, replace)
    rescue Errno::ENOEXEC
      raise if @program == "/bin/sh"

      # An executable with no #! line is a shell script.
      @program, @argv = "/bin/sh", ["sh", @program, *@argv.drop(1)]
      launch(replace)
    rescue SystemCallError => error
      Primitive.set_last_status(Runtime.child_status(0, 127 << 8))
      # A search of PATH passes over what cannot be run.
      raise Errno::EACCES === error && !@program.include?("/") && !(@folder || @user || @user_group) ? Errno::ENOENT.new(@program) : error, cause: nil
    ensure
      opened.each_value(&:close)
    end

    def text(value)
      value = Primitive.to_str(value)
      value.b.include?("\0") ? raise(ArgumentError, "string contains null byte") : value
    end

    def read_program(program, *rest)
      if (pair = Primitive.try_array(program))
        raise ArgumentError, "wrong first argument" unless pair.size == 2

        @name = @program = File.path(pair[0])
        @argv = [pair[1], *rest].map { |word| text(word) }
        return
      end

      @name = text(program.respond_to?(:to_path) ? program.to_path : program)
      @argv = rest.empty? ? @name.b.split : [@name, *rest.map { |word| text(word) }]
      if rest.empty? && (SHELL_SYNTAX.match?(@name.b) || SHELL_WORDS.include?(@argv[0]))
        @program, @argv = "/bin/sh", ["sh", "-c", @name]
      else
        @program = @argv[0] || ""
      end
    end

    def read_environment(changes)
      return if changes.empty? && !@unset_others

      all = @unset_others ? {} : ENV.to_hash.transform_keys(&:b)
      changes.each do |name, value|
        name = text(name)
        raise ArgumentError, "environment name contains a equal : #{name}" if name.include?("=")

        all[name.b] = value.nil? ? nil : text(value)
      end
      @environment = all.compact
    end

    def read_option(key, value)
      case key
      when :chdir then @folder = File.path(value)
      when :umask then @umask = Primitive.to_int(value)
      when :unsetenv_others then @unset_others = Runtime.check_boolean(value || false, key)
      when :close_others then @close_others = Runtime.check_boolean(value || false, key)
      when :uid then @user = Process::UID.from_name(value)
      when :gid then @user_group = Process::GID.from_name(value)
      when :pgroup
        @group = value == true ? 0 : value ? Primitive.to_int(value) : nil
        raise ArgumentError, "negative process group ID : #{@group}" if @group&.negative?
      when :in, :out, :err, Integer, IO then redirect([descriptor(key)], value)
      when Array then redirect(key.map { |each| descriptor(each) }, value)
      when Symbol
        raise ArgumentError, "wrong exec option symbol: #{key}" unless key.start_with?("rlimit_")

        soft, hard = value
        @limits << [Runtime.resource_limit(key[7..].upcase, "RLIMIT_", "name"), soft, hard || soft]
      else
        raise ArgumentError, "wrong exec option" unless key.respond_to?(:to_io)

        redirect([descriptor(key)], value)
      end
    end

    def descriptor(stream)
      fd = Integer === stream ? stream : STREAMS[stream] || IO.try_convert(stream)&.fileno
      raise ArgumentError, "wrong exec redirect" unless fd
      raise ArgumentError, "negative file descriptor" if fd < 0

      fd
    end

    def redirect(targets, source)
      source = [source, targets.all? { |fd| fd == 1 || fd == 2 } ? "w" : "r"] if String === source
      file = [File.path(source[0]), source[1] || "r", source[2] || 0o644] if Array === source && source[0] != :child
      targets.each do |fd|
        raise ArgumentError, "fd #{fd} specified twice" if @sources.key?(fd) || @copies.key?(fd) || @closed.include?(fd)

        if file then connect(fd, file)
        elsif source == :close then @closed << fd
        elsif Array === source then @copies[fd] = descriptor(source[1])
        elsif Symbol === source && !STREAMS.key?(source) then raise ArgumentError, "wrong exec redirect symbol: #{source}"
        else connect(fd, descriptor(source))
        end
      end
    end
  end
end

module Process
  class << self
    def spawn(*arguments) = Runtime::Command.new(arguments).spawn
    def exec(*arguments) = Runtime::Command.new(arguments).exec
  end
end

module Kernel
  def spawn(*arguments) = Runtime::Command.new(arguments).spawn
  def exec(*arguments) = Runtime::Command.new(arguments).exec
  def fork(&) = Process.fork(&)

  def system(*arguments, exception: false, **options)
    Runtime.check_boolean(exception || false, "exception")
    command = Runtime::Command.new(arguments, options)
    begin
      status = command.run
    rescue SystemCallError
      return exception ? raise : nil
    end
    if exception && !status.success?
      raise "Command failed with #{status.to_s.delete_prefix("pid #{status.pid} ")}: #{command.name}"
    end

    !!status.success?
  end

  def `(command) = IO.popen(Primitive.to_str(command), &:read)

  module_function :spawn, :exec, :fork, :system, :`
end
