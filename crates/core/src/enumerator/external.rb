# Taking an enumerator's elements one at a time, by running it in a fiber.
class Enumerator
  def next
    Primitive.check_frozen
    Primitive.pack_values((@cursor ||= Runtime::Cursor.new(self)).take)
  end

  def next_values
    Primitive.check_frozen
    (@cursor ||= Runtime::Cursor.new(self)).take
  end

  def peek
    Primitive.check_frozen
    values = (@cursor ||= Runtime::Cursor.new(self)).peek
    values.length > 1 ? [*values] : values[0]
  end

  def peek_values
    Primitive.check_frozen
    [*(@cursor ||= Runtime::Cursor.new(self)).peek]
  end

  def feed(value)
    Primitive.check_frozen
    (@cursor ||= Runtime::Cursor.new(self)).feed(value)
    nil
  end

  def rewind
    Primitive.check_frozen
    Primitive.call_if_present(@receiver, :rewind, nil)
    @cursor = nil
    self
  end
end

module Runtime
  class Cursor
    def initialize(enumerator)
      @enumerator = enumerator
      @fiber = @ahead = @fed = @result = nil
      @finished = false
    end

    def running? = @fiber

    # The values of the next yield.
    def peek = @ahead ||= advance

    def take
      values = @ahead || advance
      @ahead = nil
      values
    end

    def feed(value)
      raise TypeError, "feed value already set" if @fed

      @fed = [value]
    end

    private

    def advance
      unless @finished
        @fiber = Fiber.new(blocking: true) { run } unless @fiber&.alive?
        values = @fiber.resume
        return values if values
      end
      stop = StopIteration.new("iteration reached an end")
      Primitive.set_field_of(stop, :result, @result)
      raise stop
    end

    def run
      @result = @enumerator.each do |*values|
        Fiber.yield(values)
        next unless fed = @fed

        @fed = nil
        fed[0]
      end
      @finished = true
      @fiber = nil
    end
  end
end
