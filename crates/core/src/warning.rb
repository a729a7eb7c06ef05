# `warn`, and the default `Warning.warn` that it ends in.
module Warning
  extend Warning

  def self.categories = [:deprecated, :experimental, :performance, :strict_unused_block]

  def warn(message, category: nil)
    Primitive.refuse_type(message, :String) unless Primitive.is_a(message, String)
    Primitive.check_ascii_compatible(message)
    $stderr.write(message) if category.nil? || Warning[category]
    nil
  end
end

module Kernel
  module_function def warn(*messages, uplevel: nil, category: nil)
    return if $VERBOSE.nil? || (messages = messages.flatten).empty?

    text = uplevel.nil? ? "" : Primitive.warning_prefix(uplevel)
    messages.each do |message|
      line = "#{message}"
      text << line
      text << "\n" unless line.end_with?("\n")
    end
    Primitive.deliver_warning(text, category)
  end
end
