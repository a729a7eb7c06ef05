# Exception and its core subclasses: what each carries besides its message.
class Exception
  attr_reader :cause

  public :respond_to?
  private :method_missing, :respond_to_missing?

  def to_s = @message.nil? ? Primitive.class_of(self).to_s : Kernel.String(@message)
  def message = to_s.to_s

  def inspect
    text = "#{self}"
    name = Primitive.class_of(self).to_s
    return name if text.empty?

    text.include?("\n") ? "#<#{name}:#{text.inspect}>" : "#<#{name}: #{text}>"
  end

  def ==(other)
    return true if Primitive.identical(self, other)

    Primitive.identical(Primitive.class_of(self), Primitive.class_of(other)) &&
      message == other.message && backtrace == other.backtrace
  end
end

class Thread
  class Backtrace
    class << self
      undef new
    end

    class Location
      class << self
        undef new
      end

      def inspect = to_s.inspect
    end
  end
end

class NameError
  def initialize(message = nil, name = nil, receiver: (no_receiver = true))
    super(message)
    @name = name
    @receiver = receiver unless no_receiver
  end

  attr_reader :name

  def local_variables = Primitive.locals_where_raised

  def receiver = defined?(@receiver) ? @receiver : raise(ArgumentError, "no receiver is available")
end

class NoMethodError
  def initialize(message = nil, name = nil, args = nil, private_call = false, **options)
    super(message, name, **options)
    @args = args
    @private_call = private_call
  end

  attr_reader :args

  def private_call? = @private_call ? true : false
end

class FrozenError
  def initialize(message = nil, receiver: (no_receiver = true))
    super(message)
    @receiver = receiver unless no_receiver
  end

  def receiver = defined?(@receiver) ? @receiver : raise(ArgumentError, "no receiver is available")
end

class KeyError
  def initialize(message = nil, receiver: (no_receiver = true), key: (no_key = true))
    super(message)
    @receiver = receiver unless no_receiver
    @key = key unless no_key
  end

  def receiver = defined?(@receiver) ? @receiver : raise(ArgumentError, "no receiver is available")
  def key = defined?(@key) ? @key : raise(ArgumentError, "no key is available")
end

class NoMatchingPatternKeyError
  def initialize(message = nil, key: (no_key = true), matchee: (no_matchee = true))
    super(message)
    @key = key unless no_key
    @matchee = matchee unless no_matchee
  end

  def key = defined?(@key) ? @key : raise(ArgumentError, "no key is available")
  def matchee = defined?(@matchee) ? @matchee : raise(ArgumentError, "no matchee is available")
end

class StopIteration
  attr_reader :result
end

class LocalJumpError
  attr_reader :exit_value, :reason
end

class UncaughtThrowError
  def initialize(tag, value, message = nil)
    super(message && Kernel.format(message, tag))
    @tag = tag
    @value = value
  end

  attr_reader :tag, :value

  public :to_s
end

class LoadError
  attr_reader :path
end

class SyntaxError
  def initialize(message = "compile error") = super

  attr_reader :path
end

class SystemExit
  def initialize(*arguments)
    @status =
      case arguments[0]
      when true, false then arguments.shift ? 0 : 1
      when Integer then arguments.shift
      else 0
      end
    super(*arguments)
  end

  attr_reader :status

  def success? = @status.nil? || @status == 0
end
