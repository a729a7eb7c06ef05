# `set_trace_func`, the older interface, which passes each event's details to a Proc.
module Runtime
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
