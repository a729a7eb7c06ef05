module Warning
  extend Warning

  def self.categories = [:deprecated, :experimental, :performance, :strict_unused_block]

  def warn(message, category: nil)
    unless Primitive.is_a(message, String)
      raise TypeError, "wrong argument type #{Primitive.class_of(message)} (expected String)"
    end
    unless message.encoding.ascii_compatible?
      raise Encoding::CompatibilityError, "ASCII incompatible encoding: #{message.encoding}"
    end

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
