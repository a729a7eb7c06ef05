# Naming, trapping and sending signals.
module Signal
  NUMBERS = {
    "EXIT" => 0, "HUP" => 1, "INT" => 2, "QUIT" => 3, "ILL" => 4, "TRAP" => 5, "ABRT" => 6, "IOT" => 6, "BUS" => 7,
    "FPE" => 8, "KILL" => 9, "USR1" => 10, "SEGV" => 11, "USR2" => 12, "PIPE" => 13, "ALRM" => 14, "TERM" => 15,
    "CHLD" => 17, "CLD" => 17, "CONT" => 18, "STOP" => 19, "TSTP" => 20, "TTIN" => 21, "TTOU" => 22,
    "URG" => 23, "XCPU" => 24, "XFSZ" => 25, "VTALRM" => 26, "PROF" => 27, "WINCH" => 28, "IO" => 29, "POLL" => 29,
    "PWR" => 30, "SYS" => 31
  }.freeze
  RESERVED = %w[SEGV BUS ILL FPE VTALRM].freeze
  HANDLERS = {}
  private_constant :NUMBERS, :RESERVED, :HANDLERS

  def list = NUMBERS.dup
  def signame(number) = NUMBERS.key(Primitive.to_int(number))

  def trap(signal, handler = (missing = true), &block)
    number = Signal.__send__(:__number, signal)
    raise ArgumentError, "invalid signal number (#{number})" unless (0..64).cover?(number)
    raise ArgumentError, "can't trap reserved signal: SIG#{NUMBERS.key(number)}" if RESERVED.include?(NUMBERS.key(number))

    handler = block || raise(ArgumentError, "tried to create Proc object without a block") if missing
    handler = handler.to_s if Symbol === handler
    action, handler =
      case handler
      when nil then [:ignore, nil]
      when "", "IGNORE", "SIG_IGN" then [:ignore, "IGNORE"]
      when "DEFAULT", "SIG_DFL" then [:default, "DEFAULT"]
      when "SYSTEM_DEFAULT" then [:system, handler]
      else [:catch, handler]
      end
    before = number == 0 ? "DEFAULT" : Primitive.signal_act(number, action)
    Primitive.exit_trap(action == :catch ? proc { Signal.__send__(:__deliver, 0) } : nil) if number == 0
    HANDLERS.fetch(number, before).tap { HANDLERS[number] = handler }
  end
  module_function :list, :signame, :trap

  class << self
    private

    def __number(signal)
      return signal if Integer === signal

      name = Symbol === signal ? signal.name : Primitive.try_string(signal)
      raise ArgumentError, "bad signal type #{signal.class}" unless name
      raise ArgumentError, "negative signal name: #{name}" if name.start_with?("-")

      NUMBERS[name.delete_prefix("SIG")] or raise ArgumentError, "unsupported signal 'SIG#{name.delete_prefix("SIG")}'"
    end

    # Runs the handler, or returns the exception to raise for want of one.
    def __deliver(number)
      case (handler = HANDLERS.fetch(number, "DEFAULT"))
      when "DEFAULT" then return number == 2 ? Interrupt.new("") : SignalException.new(number)
      when "EXIT" then exit
      when nil, "IGNORE", "SYSTEM_DEFAULT" then nil
      when String then TOPLEVEL_BINDING.eval(handler)
      else handler.call(number)
      end
      nil
    end
  end
end

module Kernel
  def trap(...) = Signal.trap(...)
  module_function :trap
end

module Process
  module_function def kill(signal, pid, *more)
    group = Integer === signal ? signal < 0 : (Symbol === signal || String === signal) && signal.start_with?("-")
    number = Signal.__send__(:__number, group ? (Integer === signal ? -signal : signal[1..]) : signal)
    targets = [pid, *more]
    Primitive.signal_send(number, group ? -Primitive.to_int(targets.shift) : targets.shift) until targets.empty?
    more.size + 1
  end
end

class SignalException < Exception
  attr_reader :signo

  def initialize(signal, name = (unnamed = true))
    if (@signo = Primitive.try_integer(signal))
      raise ArgumentError, "invalid signal number (#{@signo})" unless (0..64).cover?(@signo)

      super(unnamed ? "SIG#{Signal.signame(@signo) || @signo}" : Primitive.to_str(name))
    else
      raise ArgumentError, "wrong number of arguments (given 2, expected 1)" unless unnamed

      @signo = Signal.__send__(:__number, signal)
      super("SIG#{signal.to_s.delete_prefix("SIG")}")
    end
  end

  def signm = message
end

class Interrupt < SignalException
  def initialize(message = "Interrupt") = super(2, message)
end
