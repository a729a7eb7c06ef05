# no-gc-stress
require "debug/frame_info"

def inner(number)
  doubled = number * 2
  DEBUGGER__.capture_frames(nil).select(&:binding).each do |frame|
    p [frame.location.lineno, frame.iseq.label, frame.iseq.type, frame.iseq.parameters_symbols, frame.class]
    frame.binding.local_variable_set(:doubled, 0) if frame.iseq.type == :method
  end
  doubled
end
p inner(4)
