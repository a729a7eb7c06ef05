# How an exception is reported: its message, class, backtrace and causes.
class Exception
  def self.to_tty? = Primitive.identical($stderr, STDERR) && STDERR.tty?

  def detailed_message(highlight: nil, **options)
    given = highlight.nil? ? options : { highlight:, **options }
    highlight = Runtime.highlight_option(highlight)
    explained = Runtime.explained_message(self, given) if Runtime.respond_to?(:explained_message)
    return explained if explained

    Runtime.decorated_message(Primitive.class_of(self), String.try_convert(message), highlight)
  end

  def full_message(highlight: nil, order: nil, **options)
    highlight = highlight.nil? ? Exception.to_tty? : Runtime.highlight_option(highlight)
    unless order.nil? || order == :top || order == :bottom
      raise ArgumentError, "expected :top or :bottom as order: #{order.inspect}"
    end

    chain = [self]
    while Primitive.is_a(link = chain[-1].cause, Exception) && chain.none? { Primitive.identical(it, link) }
      chain << link
    end
    reports = chain.map { Runtime.exception_report(it, highlight, order == :bottom, options) }
    text = (order == :bottom ? reports.reverse : reports).join
    order == :bottom ? "#{highlight ? "\e[1mTraceback\e[m" : "Traceback"} (most recent call last):\n#{text}" : text
  end
end

class Thread
  class Backtrace
    def self.limit = Runtime.backtrace_limit || -1
  end
end

module Runtime
  class << self
    # How many lines of a backtrace a report shows after the first, or nil for all.
    attr_accessor :backtrace_limit
  end

  def self.highlight_option(value)
    return value ? true : false if value.nil? || Primitive.identical(value, true) || Primitive.identical(value, false)

    raise ArgumentError, "expected true or false as highlight: #{value.inspect}"
  end

  def self.decorated_message(error_class, message, highlight)
    if message.nil? || message.empty?
      text = message && Primitive.identical(error_class, RuntimeError) ? "unhandled exception" : error_class.to_s
      return highlight ? "\e[1;4m#{text}\e[m" : text
    end

    name = error_class.name
    first, newline, rest = message.partition("\n")
    newline = "" if rest.empty?
    return "#{first}#{" (#{name})" if name}#{newline}#{rest}" unless highlight

    rest = rest.split("\n", -1).map { it.empty? ? it : "\e[1m#{it}\e[m" }.join("\n")
    "\e[1m#{first}#{" (\e[1;4m#{name}\e[m\e[1m)\e[m" if name}#{newline}#{rest}"
  end

  def self.exception_report(error, highlight, reversed, options)
    message = String.try_convert(error.detailed_message(highlight:, **options)) if error.respond_to?(:detailed_message)
    message ||= decorated_message(Primitive.class_of(error), nil, highlight)
    first, *rest = error.backtrace
    head = "#{first || Primitive.report_origin}: #{message}\n"
    width = rest.length.to_s.length
    lines = rest.each_with_index.map do |place, index|
      reversed ? "\t#{(index + 1).to_s.rjust(width)}: from #{place}\n" : "\tfrom #{place}\n"
    end
    elide(lines, Primitive.is_a(error, SystemStackError))
    reversed ? lines.reverse.join << head : head << lines.join
  end

  def self.elide(lines, overflowed)
    kept, tail = overflowed && lines.length > 17 ? [8, 4] : [backtrace_limit, 0]
    return if kept.nil? || kept < 0 || lines.length <= kept + 1

    count = lines.length - kept - tail
    lines[kept, count] = "\t ... #{count} levels...\n"
  end
end
