# Turning traces on and off, and describing their events.
class TracePoint
  def self.trace(*events, &block)
    point = new(*events, &block)
    point.enable
    point
  end

  def enable(target: nil, target_line: nil, target_thread: :default)
    was_enabled = enabled?
    if Primitive.identical(target_thread, :default)
      target_thread = (Thread.current if block_given? && target.nil? && target_line.nil?)
    elsif target_thread && !(Thread === target_thread)
      raise TypeError, "wrong argument type #{target_thread.class} (expected VM/thread)"
    end
    __start(target_thread, target, target_line)
    return was_enabled unless block_given?

    begin
      yield
    ensure
      was_enabled ? __start(nil, nil, nil) : __stop
    end
  end

  def disable
    was_enabled = enabled?
    raise ArgumentError, "can't disable a targeting TracePoint in a block" if block_given? && Primitive.trace_has_target

    __stop
    return was_enabled unless block_given?

    begin
      yield
    ensure
      was_enabled ? __start(nil, nil, nil) : __stop
    end
  end

  def inspect
    return enabled? ? "#<TracePoint:enabled>" : "#<TracePoint:disabled>" unless Primitive.trace_is_handling

    case event
    when :call, :c_call, :return, :c_return then "#<TracePoint:#{event} '#{method_id}' #{path}:#{lineno}>"
    when :thread_begin, :thread_end then "#<TracePoint:#{event} #{self.self.inspect}>"
    else "#<TracePoint:#{event} #{path}:#{lineno}#{" in '#{method_id}'" if event == :line && method_id}>"
    end
  end
end

module Runtime
  # The older interface, which passes each event's details to a Proc.
  class TraceFunctions
    def initialize
      @points = []
    end

    def add(function, thread)
      raise TypeError, "trace_func needs to be Proc" unless Proc === function

      point = TracePoint.new(:line, :call, :return, :c_call, :c_return, :class, :end, :raise) do |it|
        function.call(it.event.name.tr("_", "-"), it.path, it.lineno, it.method_id, it.binding, it.defined_class || false)
      end
      @points << [point, thread]
      point.enable(target_thread: thread)
      function
    end

    def replace(function, thread)
      @points.reject! { |point, own| point.disable || true if own.equal?(thread) }
      add(function, thread) unless function.nil?
    end
  end

  TRACE_FUNCTIONS = TraceFunctions.new
end

module Kernel
  module_function def set_trace_func(function) = Runtime::TRACE_FUNCTIONS.replace(function, nil)
end

class Thread
  def set_trace_func(function) = Runtime::TRACE_FUNCTIONS.replace(function, self)
  def add_trace_func(function) = Runtime::TRACE_FUNCTIONS.add(function, self)
end

module Runtime
  # What `$DEBUG` prints.
  RAISE_REPORTER = TracePoint.new(:raise) do |event|
    error = event.raised_exception
    next if SystemExit === error

    place = error.backtrace_locations&.first
    $stderr.write("Exception '#{error.class}'#{" at #{place.path}:#{place.lineno}" if place} - #{error.message.chomp}\n")
  rescue StandardError
    nil
  end

  def self.report_raises(on) = on ? RAISE_REPORTER.enable : RAISE_REPORTER.disable
end
