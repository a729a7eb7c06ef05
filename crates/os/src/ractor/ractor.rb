# Ractors and their ports. What each has and does is in a Runtime::Actor, out of programs' reach.
class Ractor
  class << self
    undef_method :"<allocate>"

    def new(*arguments, name: nil, &block)
      raise ArgumentError, "must be called with a block" unless block

      name = -Primitive.to_str(name) unless name.nil?
      if Warning[:experimental] && !Runtime::RACTORS.warned!
        warn "Ractor API is experimental and may change in future versions of Ruby.", uplevel: 0, category: :experimental
      end
      Runtime::Actor.new(self, name, caller_locations(1, 1)[0]).start(block, arguments)
    end

    def current = Runtime::Actor.current.ractor
    def main = Runtime::RACTORS.main.ractor
    def main? = Primitive.thread_ractor(Thread.current).nil?
    def count = Runtime::RACTORS.count
    def receive = current.default_port.receive
    alias recv receive
    def [](key) = current[key]

    def []=(key, value)
      current[key] = value
    end

    def store_if_absent(key) = Runtime::Actor.current.with_locals(Primitive.to_symbol(key)) { yield nil }
    def _require(feature) = Primitive.on_behalf_of(nil, proc { require feature })

    def select(*sources)
      raise ArgumentError, "specify at least one Ractor::Port or Ractor" if sources.empty?
      raise ArgumentError, "should be Ractor::Port or Ractor" unless sources.all? { Ractor === it || Port === it }

      ports = sources.map { |source| Port === source ? source : Port.new.tap { source.monitor(it) } }
      index, message = Runtime::Actor.current.take(ports.map { Primitive.field_of(it, :mailbox) })
      [sources[index], Ractor === sources[index] ? sources[index].value : message]
    ensure
      ports&.zip(sources) { |port, source| source.unmonitor(port) if Ractor === source }
    end
  end

  def name = @actor.name
  def default_port = @actor.port
  def close = @actor.port.close
  def monitor(port) = @actor.monitor(port)
  def inspect = "#<Ractor:##{@actor.describe}>"
  alias to_s inspect

  def send(...)
    @actor.port.send(...)
    self
  end
  alias << send

  def unmonitor(port)
    @actor.unmonitor(port)
    self
  end

  def join
    @actor.join
    self
  end

  def value = @actor.value

  def [](key)
    raise "Cannot get ractor local storage for non-current ractor" unless equal?(Ractor.current)

    @actor.locals[Primitive.to_symbol(key)]
  end

  def []=(key, value)
    raise "Cannot set ractor local storage for non-current ractor" unless equal?(Ractor.current)

    @actor.locals[Primitive.to_symbol(key)] = value
  end

  private

  def receive = @actor.port.receive
  alias recv receive

  class Port
    def initialize = Runtime::Actor.current.adopt(self)
    def initialize_copy(original) = Primitive.mark_shareable(self)
    def receive = Runtime::Actor.current.take([@mailbox])[1]
    def closed? = @mailbox.closed
    def inspect = "#<Ractor::Port to:##{@mailbox.owner.id} id:#{@mailbox.id}>"

    def send(message, move: false)
      Primitive.attr! arity: -2
      raise Ractor::ClosedError, "The port was already closed" if closed?

      @mailbox.owner.deliver(@mailbox, Primitive.hand_over(message, move))
      self
    end
    alias << send

    def close
      raise Ractor::Error, "closing port by other ractors is not allowed" unless @mailbox.owner.equal?(Runtime::Actor.current)

      @mailbox.owner.close(@mailbox)
      self
    end
  end
end

module Runtime
  RACTORS = Ractors.new

  class Ractors
    attr_reader :count

    def initialize
      @count = 1
      @last_id = 0
      Primitive.mark_shareable(ENV)
    end

    def main = @main ||= Actor.new(Ractor, nil, nil)
    def next_id(is_main) = is_main ? 1 : (@last_id += 1) + 1
    def warned! = @warned || !(@warned = true)

    def add(change)
      Kernel.prepend(MainRactorRequire) unless Kernel.frozen?
      Primitive.ractors_apart((@count += change) > 1)
    end
  end

  # RubyGems's `require` uses what only the main Ractor may.
  module MainRactorRequire
    private

    def require(feature) = Ractor.main? ? super : Ractor._require(feature)
  end

  # The messages that a port has been sent.
  class Mailbox
    attr_reader :owner, :id, :messages

    def initialize(owner, id)
      @owner = owner
      @id = id
      @messages = []
    end

    def close = @closed = true
    def closed = @closed || @owner.outcome ? true : false
  end

  class Actor
    attr_reader :ractor, :id, :name, :port, :locals, :outcome

    def self.current = Primitive.thread_ractor(Thread.current) || RACTORS.main

    def initialize(kind, name, origin)
      @ractor = Primitive.mark_shareable(Primitive.allocate_plain(kind))
      Primitive.set_field_of(@ractor, :actor, self)
      @id = RACTORS.next_id(origin.nil?)
      @name = name
      @origin = origin && "#{origin.path}:#{origin.lineno}"
      @lock = Thread::Mutex.new
      @locals_lock = Thread::Mutex.new
      @changed = Thread::ConditionVariable.new
      @locals = {}
      @monitors = []
      @ports = -1
      @port = adopt(Ractor::Port.allocate)
    end

    def adopt(port)
      Primitive.set_field_of(port, :mailbox, Mailbox.new(self, @ports += 1))
      Primitive.mark_shareable(port)
    end

    def describe = [@id, @name, @origin, @outcome ? "terminated" : "running"].compact.join(" ")

    def start(block, arguments)
      body = Primitive.isolate_block(block, @ractor, false, false)
      arguments = arguments.map { Primitive.hand_over(it, false) }
      Primitive.on_behalf_of(self, proc { Thread.start { run(body, arguments) } })
      RACTORS.add(1)
      @ractor
    end

    def with_locals(key) = @locals_lock.synchronize { @locals.fetch(key) { @locals[key] = yield } }
    def deliver(mailbox, message) = change { mailbox.messages << message }
    def close(mailbox) = change { mailbox.close }
    def unmonitor(port) = @monitors.delete(port)

    # Waits for a message in any of the mailboxes, and returns which that was and the message.
    def take(mailboxes)
      raise Ractor::Error, "only allowed from the creator Ractor of this port" unless mailboxes.all? { equal?(it.owner) }

      @lock.synchronize do
        until (index = mailboxes.index { !it.messages.empty? })
          raise Ractor::ClosedError, "The port was already closed" if mailboxes.any?(&:closed)

          @changed.wait(@lock)
        end
        [index, mailboxes[index].messages.shift]
      end
    end

    def monitor(port)
      return true if @lock.synchronize { @monitors << port unless @outcome }

      port << @outcome
      false
    end

    def join
      @lock.synchronize { @changed.wait(@lock) until @outcome }
      return unless @error

      remote = Ractor::RemoteError.new("thrown by remote Ractor.")
      Primitive.set_field_of(remote, :ractor, @ractor)
      raise remote, cause: @error
    end

    def value
      join
      raise Ractor::Error, "Only the successor ractor can take a value" unless (@successor ||= Actor.current).equal?(Actor.current)

      @value
    end

    private

    def change
      @lock.synchronize do
        yield
        @changed.broadcast
      end
    end

    def run(body, arguments)
      Primitive.attr! :hidden
      Primitive.ractors_apart(true)
      @value = body.call(*arguments)
    rescue Exception => error
      @error = error
      raise unless SystemExit === error
    ensure
      (Thread.list - [Thread.current]).each(&:kill)
      RACTORS.add(-1)
      change { @outcome = @error ? :aborted : :exited }
      @monitors.each { it << @outcome unless it.closed? }
    end
  end
end
