# How a report treats the line ends of a message, and aligns the numbers of a reversed backtrace.
Named = Class.new(StandardError)
verbatim = Class.new(StandardError) { def detailed_message(**) = message }
[Named, Class.new(StandardError), verbatim].product(["a", "a\n", "a\n\n", "a\nb", "a\nb\n"]) do |kind, text|
  error = kind.new(text)
  error.set_backtrace(%w[x y])
  p [false, true].flat_map { [error.detailed_message(highlight: it), error.full_message(highlight: it)] }
end

error = Named.new("deep")
error.set_backtrace(["x"] * 11)
puts error.full_message(highlight: false, order: :bottom)
