# A thread's settings and variables, and how it starts and fails.
class Thread
  class << self
    def new(...)
      thread = Primitive.thread_allocate
      thread.__send__(:initialize, ...)
      raise ThreadError, "uninitialized thread - check '#{self}#initialize'" unless Primitive.thread_is_started(thread)

      thread
    end

    def start(*arguments, **options, &body)
      raise ArgumentError, "tried to create Proc object without a block" unless body

      Primitive.thread_allocate.__send__(:__start, body, arguments, options)
    end
    alias fork start

    def exit = current.kill
    def kill(thread) = thread.kill
    def pending_interrupt?(...) = current.pending_interrupt?(...)

    def handle_interrupt(mask, &block)
      raise ArgumentError, "block is needed." unless block

      mask = Primitive.to_hash(mask).dup
      raise ArgumentError, "unknown mask signature" unless (mask.values - %i[immediate on_blocking never]).empty?

      Primitive.thread_masked(mask, block)
    end

    def each_caller_location(start = 1, length = nil, **nil, &block)
      Kernel.raise LocalJumpError, "no block given" unless block

      Primitive.thread_caller_locations(start, length)&.each(&block)
      nil
    end

    def abort_on_exception = !!Runtime::THREAD_DEFAULTS[:abort]
    def report_on_exception = Runtime::THREAD_DEFAULTS.fetch(:report, true)
    def ignore_deadlock = !!Runtime::THREAD_DEFAULTS[:ignore_deadlock]

    def abort_on_exception=(on)
      Runtime::THREAD_DEFAULTS[:abort] = !!on
    end

    def report_on_exception=(on)
      Runtime::THREAD_DEFAULTS[:report] = !!on
    end

    def ignore_deadlock=(on)
      Runtime::THREAD_DEFAULTS[:ignore_deadlock] = !!on
    end
  end

  attr_reader :name

  def initialize(*arguments, **options, &body)
    Kernel.raise ThreadError, "must be called with a block" unless body
    Kernel.raise ThreadError, "already initialized thread" if Primitive.thread_is_started(self)

    __start(body, arguments, options)
  end

  def raise(*arguments, **options)
    return unless alive?

    arguments << Hash.ruby2_keywords_hash(options) unless options.empty?
    arguments << "" if arguments.empty?
    Primitive.thread_post(self, Primitive.make_exception(arguments))
  end

  def pending_interrupt?(kind = Object) = Primitive.thread_pending(self).any? { |interrupt| kind === interrupt }

  def run
    wakeup
    Thread.pass
    self
  end

  def [](key) = __locals[Primitive.to_symbol(key)]
  def key?(key) = __locals.key?(Primitive.to_symbol(key))
  def keys = __locals.keys

  def []=(key, value)
    __store(__locals, key, value)
  end

  def fetch(key, default = (missing = true))
    warn "block supersedes default value argument", uplevel: 0 if block_given? && !missing
    __locals.fetch(Primitive.to_symbol(key)) do
      next yield(key) if block_given?

      missing ? Kernel.raise(KeyError.new("key not found: #{key.inspect}", receiver: self, key:)) : default
    end
  end

  def thread_variable_get(key) = (key = Primitive.to_symbol(key); @variables&.[](key))
  def thread_variable_set(key, value) = __store(frozen? ? nil : @variables ||= {}, key, value)
  def thread_variable?(key) = !thread_variable_get(key).nil?
  def thread_variables = @variables ? @variables.keys : []

  def abort_on_exception = !!@abort
  def report_on_exception = @report != false
  def priority = @priority || 0
  def group = @group || ThreadGroup::Default

  def abort_on_exception=(on)
    @abort = !!on
  end

  def report_on_exception=(on)
    @report = !!on
  end

  def priority=(priority)
    @priority = Primitive.to_int(priority).clamp(-3, 3)
  end

  def name=(name)
    unless name.nil?
      name = -Primitive.to_str(name)
      Kernel.raise ArgumentError, "ASCII incompatible encoding (#{name.encoding})" unless name.encoding.ascii_compatible?
      Kernel.raise ArgumentError, "string contains null byte" if name.include?("\0")
    end
    @name = name
  end

  def to_s
    state = Primitive.thread_is_stuck(self) ? "sleep_forever" : status || "dead"
    text = "#{Primitive.default_to_s(self).chop}#{"@#{@name}" if @name}#{" #{@origin.join(":")}" if @origin} #{state}>"
    text.ascii_only? ? text.b : text
  end
  alias inspect to_s

  private

  def __locals = Primitive.fiber_locals(Primitive.thread_fiber(self))
  def __join_group(group) = @group = group

  def __store(table, key, value)
    key = Primitive.to_symbol(key)
    Kernel.raise FrozenError.new("can't modify frozen thread locals", receiver: self) if frozen?

    value.nil? ? table.delete(key) : table[key] = value
    value
  end

  def __start(body, arguments, options)
    arguments << Hash.ruby2_keywords_hash(options) unless options.empty?
    @origin = body.source_location&.first(2)
    @group = Thread.current.group
    @priority = Thread.current.priority
    @report = Thread.report_on_exception
    Primitive.thread_start(body, arguments)
    self
  end

  # Deals with the exception that ended this thread, and returns what `join` is to raise.
  def __failed(error)
    exiting = SystemExit === error
    if report_on_exception && !exiting
      report = error.full_message(highlight: Exception.to_tty?)
      $stderr.write("#{inspect} terminated with exception (report_on_exception is true):\n#{report}#{"\n" unless report.end_with?("\n")}")
    end
    Primitive.thread_post(Thread.main, error) if exiting || abort_on_exception || Thread.abort_on_exception || $DEBUG
    error
  end

  def __deadlock = (Primitive.rename_module(Runtime::Fatal, "fatal").new("No live threads left. Deadlock?") unless Thread.ignore_deadlock)
end

module Runtime
  THREAD_DEFAULTS = {}

  class Fatal < Exception; end
end
