# An enumerator is a call that is waiting for its block: @receiver, @method, @arguments and @keywords.
class Enumerator
  include Enumerable

  def self.produce(initial = (no_initial = true), size: Float::INFINITY, &step)
    raise ArgumentError, "no block given" unless step

    producer = Primitive.allocate_plain(Producer)
    Primitive.set_field_of(producer, :step, step)
    Primitive.set_field_of(producer, :initial, no_initial ? [] : [initial])
    Runtime.new_enumerator(Enumerator, producer, :each, [], nil, size)
  end

  def initialize(size = nil, &body)
    raise ArgumentError, "no block given" unless body

    size = Primitive.to_int(size) unless size.nil? || size.respond_to?(:call) || size == Float::INFINITY
    @receiver = Generator.new(&body)
    @method = :each
    @arguments = []
    @keywords = nil
    @size = size
    self
  end

  def initialize_copy(original)
    return self if Primitive.identical(self, original)

    super
    raise ArgumentError, "uninitialized enumerator" unless Primitive.field_of(original, :method)
    raise TypeError, "can't copy execution context" if Primitive.field_of(original, :cursor)&.running?

    Runtime.copy_fields(original, self, %i[receiver method arguments keywords size shown])
    @cursor = nil
    self
  end

  def each(*extra, &block)
    raise ArgumentError, "uninitialized enumerator" unless @method
    return Runtime.with_more_arguments(self, extra).each(&block) unless extra.empty?
    return self unless block
    return @receiver.__send__(@method, *@arguments, **@keywords, &block) if @keywords

    @receiver.__send__(@method, *@arguments, &block)
  end

  def with_index(offset = (no_offset = true; 0))
    return Runtime.sized_enumerator(self, :with_index, *(no_offset ? [] : [offset])) unless block_given?

    index = (Primitive.identical(offset, nil) ? 0 : Primitive.to_int(offset)) - 1
    each do |element|
      Primitive.attr! :packed
      yield element, index += 1
    end
  end

  def each_with_index
    return Runtime.sized_enumerator(self, :each_with_index) unless block_given?

    index = -1
    each do |element|
      Primitive.attr! :packed
      yield element, index += 1
    end
  end

  def with_object(memo, &)
    return Runtime.sized_enumerator(self, Primitive.callee, memo) unless block_given?

    Runtime.each_with_memo(self, memo, &)
  end
  alias each_with_object with_object

  def size
    raise ArgumentError, "uninitialized enumerator" unless @method
    return Runtime.size_of(@receiver) if Primitive.identical(@size, Runtime)

    @size.respond_to?(:call) ? @size.call(*@arguments, **@keywords) : @size
  end

  def +(other) = Runtime.chain(self, other)

  def inspect
    Runtime.describe_enumerator(self, @method) do
      receiver, method, arguments = @shown || [@receiver, @method, [*@arguments, *([@keywords] if @keywords)]]
      "#{Primitive.inspect_of(receiver)}#{":#{method}#{Runtime.describe_arguments(arguments)}" if method}"
    end
  end

  class Yielder
    def initialize(&block)
      raise LocalJumpError, "no block given" unless block

      @block = block
      self
    end

    def yield(*values) = @block.call(*values)

    def <<(value)
      @block.call(value)
      self
    end

    def to_proc = proc { |*values| self.yield(*values) }
  end

  class Generator
    include Enumerable

    def initialize(given = nil, &body)
      raise LocalJumpError, "no block given" unless given || body

      Primitive.refuse_type(given, :Proc) unless given.nil? || Primitive.is_a(given, Proc)

      @body = given || body
      self
    end

    def initialize_copy(original)
      Primitive.check_copyable(original, self)
      @body = Primitive.field_of(original, :body) or raise ArgumentError, "uninitialized generator"
      self
    end

    def each(*arguments, &)
      raise ArgumentError, "uninitialized generator" unless @body

      @body.call(Enumerator::Yielder.new(&), *arguments)
    end
  end

  class Producer
    def each
      value = @initial.empty? ? @step.call : @initial[0]
      while true
        yield value
        value = @step.call(value)
      end
    rescue StopIteration => stop
      stop.result
    end

    def inspect = "#<Enumerator::Producer>"
  end
end

module Kernel
  def to_enum(method = :each, *arguments, **keywords, &size)
    Runtime.new_enumerator(Enumerator, self, Primitive.to_symbol(method), arguments, keywords, size)
  end
  alias enum_for to_enum
end

module Runtime
  # A `size` of Runtime itself stands for the receiver's.
  def self.new_enumerator(kind, receiver, method, arguments, keywords, size)
    enumerator = Primitive.allocate_plain(kind)
    Primitive.set_field_of(enumerator, :receiver, receiver)
    Primitive.set_field_of(enumerator, :method, method)
    Primitive.set_field_of(enumerator, :arguments, arguments)
    Primitive.set_field_of(enumerator, :keywords, (keywords unless keywords&.empty?))
    Primitive.set_field_of(enumerator, :size, size)
    enumerator
  end

  # What a core method returns when it has no block.
  def self.enumerator(receiver, method, *arguments, &size) = pending_call(receiver, method, arguments, size)

  def self.sized_enumerator(receiver, method, *arguments) = pending_call(receiver, method, arguments, Runtime)

  def self.pending_call(receiver, method, arguments, size)
    return lazy_call(receiver, method, arguments, nil, size) if Primitive.is_a(receiver, Enumerator::Lazy)

    new_enumerator(Enumerator, receiver, method, arguments, nil, size)
  end

  def self.size_of(source) = Primitive.call_if_present(source, :size, nil)

  def self.copy_fields(from, to, names)
    names.each { |name| Primitive.set_field_of(to, name, Primitive.field_of(from, name)) }
  end

  def self.with_more_arguments(enumerator, extra)
    copy = enumerator.dup
    Primitive.set_field_of(copy, :arguments, Primitive.field_of(enumerator, :arguments) + extra)
    Primitive.set_field_of(copy, :size, nil)
    copy
  end

  def self.describe_enumerator(enumerator, initialized, &contents)
    text = initialized ? Primitive.unless_recursive(:inspect, enumerator, contents) || "..." : "uninitialized"
    "#<#{Primitive.class_of(enumerator)}: #{text}>"
  end

  def self.describe_arguments(arguments)
    return "" if arguments.empty?

    last = arguments.last
    parts = arguments.map { |argument| Primitive.inspect_of(argument) }
    parts[-1] = parts[-1][1...-1] if Primitive.is_a(last, Hash) && !last.empty? && last.keys.all?(Symbol)
    "(#{parts.join(", ")})"
  end
end
