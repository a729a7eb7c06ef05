# Each lazy step is an enumerator whose call is one of Runtime::LazyStep's methods. @shown is what `inspect` says.
class Enumerator
  class Lazy < Enumerator
    def initialize(source, size = nil, &step)
      raise ArgumentError, "tried to call lazy new without a block" unless step

      @receiver = Enumerator::Generator.new do |yielder, *arguments|
        source.each(*arguments) { |*values| step.call(yielder, *values) }
      end
      @method = :each
      @arguments = []
      @size = size
      @shown = [source, :each, []]
      self
    end

    def lazy = self

    def force(*arguments) = to_a(*arguments)

    def eager = Runtime.new_enumerator(Enumerator, self, :each, [], nil, Runtime)

    def to_enum(method = :each, *arguments, **keywords, &size)
      Runtime.lazy_call(self, Primitive.to_symbol(method), arguments, keywords, size)
    end
    alias enum_for to_enum

    def map(&block) = Runtime.lazy_step(self, :map, Primitive.callee, [], Runtime.lazy_block(block, :map)) { size }
    alias collect map

    def flat_map(&block)
      Runtime.lazy_step(self, :flat_map, Primitive.callee, [], Runtime.lazy_block(block, :flat_map))
    end
    alias collect_concat flat_map

    def select(&block) = Runtime.lazy_step(self, :select, Primitive.callee, [], Runtime.lazy_block(block, :select))
    alias filter select
    alias find_all select

    def reject(&block) = Runtime.lazy_step(self, :reject, :reject, [], Runtime.lazy_block(block, :reject))

    def filter_map(&block)
      Runtime.lazy_step(self, :filter_map, :filter_map, [], Runtime.lazy_block(block, :filter_map))
    end

    def take_while(&block)
      Runtime.lazy_step(self, :take_while, :take_while, [], Runtime.lazy_block(block, :take_while))
    end

    def drop_while(&block)
      Runtime.lazy_step(self, :drop_while, :drop_while, [], Runtime.lazy_block(block, :drop_while))
    end

    def grep(pattern, &block) = Runtime.lazy_step(self, :grep, :grep, [pattern], [pattern, true, block])

    def grep_v(pattern, &block) = Runtime.lazy_step(self, :grep, :grep_v, [pattern], [pattern, false, block])

    def compact = Runtime.lazy_step(self, :reject, :compact, [], ->(element) { Primitive.identical(element, nil) })

    def uniq(&block) = Runtime.lazy_step(self, :uniq, :uniq, [], block)

    def take(count)
      wanted = Runtime.check_size(count, "take")
      Runtime.lazy_step(self, :take, :take, [count], wanted) { (whole = size) && [whole, wanted].min }
    end

    def drop(count)
      skipped = Runtime.check_size(count, "drop")
      Runtime.lazy_step(self, :drop, :drop, [count], skipped) { (whole = size) && [whole - skipped, 0].max }
    end

    def zip(*others, &block)
      return super if block

      columns = others.map { |other| Primitive.try_array(other) || (Runtime.check_each(other); other) }
      Runtime.lazy_step(self, :zip, :zip, others, columns) { size }
    end

    def with_index(offset = 0, &block)
      Runtime.lazy_step(self, :with_index, :with_index, [offset], [offset.nil? ? 0 : offset, block]) { size }
    end

    def each_with_index(&) = block_given? ? super : with_index(0)

    def chunk(*) = block_given? ? super.lazy : to_enum(:chunk) { size }

    def chunk_while(*) = super.lazy

    def slice_after(*) = super.lazy

    def slice_before(*) = super.lazy

    def slice_when(*) = super.lazy
  end
end

module Runtime
  def self.lazy(source)
    lazy = new_enumerator(Enumerator::Lazy, source, :each, [], nil, Runtime)
    Primitive.set_field_of(lazy, :shown, [source, nil, []])
    lazy
  end

  # A lazy enumerator of a call on a lazy one. Where Lazy overrides the method, the eager one is meant.
  def self.lazy_call(source, method, arguments, keywords, size)
    overridden = Enumerator.method_defined?(method) && Enumerator::Lazy.method_defined?(method, false)
    overridden &&= method != :chunk
    lazy = new_enumerator(Enumerator::Lazy, overridden ? source.eager : source, method, arguments, keywords, size)
    Primitive.set_field_of(lazy, :shown, [source, method, arguments])
    lazy
  end

  def self.lazy_block(block, name) = block || raise(ArgumentError, "tried to call lazy #{name} without a block")

  def self.lazy_step(source, step, name, shown_arguments, setting, &size)
    previous = Primitive.field_of(source, :receiver)
    joins = Primitive.is_a(previous, LazyStep) && Primitive.field_of(source, :arguments).empty?
    lazy = new_enumerator(Enumerator::Lazy, LazyStep.new(joins ? previous : source, step, setting), :run, [], nil, size)
    Primitive.set_field_of(lazy, :shown, [source, name, shown_arguments])
    lazy
  end

  # Each method runs @source, changed as the Lazy method of that name says. @setting is what that method was given.
  # Arguments go on to the first source. Several values that were yielded together stay apart from step to step.
  class LazyStep
    def initialize(source, step, setting)
      @source = source
      @step = step
      @setting = setting
    end

    def each(*, &) = __send__(@step, *, &)

    # As `each`, for the last step.
    def run(*, &)
      return each(*, &) if @step == :map

      each(*) do |element|
        Primitive.attr! :packed
        yield element
      end
    end

    def rewind = Primitive.call_if_present(@source, :rewind, nil)

    def map(*) = @source.each(*) { |*values| yield @setting.call(*values) }

    def flat_map(*, &block)
      @source.each(*) do |*values|
        mapped = @setting.call(*values)
        is_lazy = !Primitive.is_a(mapped, Array) && mapped.respond_to?(:force) && mapped.respond_to?(:each)
        elements = is_lazy ? mapped : Primitive.try_array(mapped)
        elements ? elements.each(&block) : yield(mapped)
      end
    end

    def filter_map(*)
      @source.each(*) do |*values|
        mapped = @setting.call(*values)
        yield mapped if mapped
      end
    end

    def select(*) = @source.each(*) { |*values| yield(*values) if @setting.call(Primitive.pack_values(values)) }

    def reject(*) = @source.each(*) { |*values| yield(*values) unless @setting.call(Primitive.pack_values(values)) }

    def grep(*)
      pattern, wanted, mapper = @setting
      @source.each(*) do |element|
        Primitive.attr! :packed
        yield(mapper ? mapper.call(element) : element) if pattern === element ? wanted : !wanted
      end
    end

    def uniq(*)
      seen = {}
      @source.each(*) do |element|
        Primitive.attr! :packed
        yield element if Primitive.hash_add(seen, @setting ? @setting.call(element) : element)
      end
    end

    def take(*)
      return if (left = @setting) == 0

      @source.each(*) do |*values|
        yield(*values)
        break if (left -= 1) == 0
      end
    end

    def drop(*)
      left = @setting
      @source.each(*) { |*values| left > 0 ? left -= 1 : yield(*values) }
    end

    def take_while(*) = @source.each(*) { |*values| @setting.call(*values) ? yield(*values) : break }

    def drop_while(*)
      dropping = true
      @source.each(*) { |*values| yield(*values) unless dropping &&= @setting.call(*values) }
    end

    def zip(*)
      zipper = Runtime.zipper(@setting)
      @source.each(*) do |element|
        Primitive.attr! :packed
        yield zipper.call(element)
      end
    end

    def with_index(*)
      offset, visitor = @setting
      index = Primitive.to_int(offset) - 1
      @source.each(*) do |element|
        Primitive.attr! :packed
        index += 1
        visitor&.call(element, index)
        yield visitor ? element : [element, index]
      end
    end
  end
end
