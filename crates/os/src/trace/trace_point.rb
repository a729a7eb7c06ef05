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
    block_given? ? __restoring(was_enabled) { yield } : was_enabled
  end

  def disable
    was_enabled = enabled?
    raise ArgumentError, "can't disable a targeting TracePoint in a block" if block_given? && Primitive.trace_has_target

    __stop
    block_given? ? __restoring(was_enabled) { yield } : was_enabled
  end

  def inspect
    return enabled? ? "#<TracePoint:enabled>" : "#<TracePoint:disabled>" unless Primitive.trace_is_handling

    case event
    when :call, :c_call, :return, :c_return then "#<TracePoint:#{event} '#{method_id}' #{path}:#{lineno}>"
    when :thread_begin, :thread_end then "#<TracePoint:#{event} #{self.self.inspect}>"
    else "#<TracePoint:#{event} #{path}:#{lineno}#{" in '#{method_id}'" if event == :line && method_id}>"
    end
  end

  private

  def __restoring(was_enabled)
    Primitive.attr! :hidden
    yield
  ensure
    was_enabled ? __start(nil, nil, nil) : __stop
  end
end
