# Changing a string's encoding, and mending a malformed one.
class String
  def scrub(replacement = nil)
    text = Primitive.string_copy(self)
    raise ArgumentError, "both of block and replacement given" if block_given? && !replacement.nil?
    return text if text.valid_encoding?

    if replacement.nil? && !block_given?
      replacement = (encoding.name.start_with?("UTF") ? "\uFFFD" : "?").encode(encoding)
    end
    result = Primitive.string_between(text, 0, 0)
    copied = 0
    while (span = Primitive.string_malformed_span(text, copied))
      result.append_as_bytes(Primitive.string_between(text, copied, span[0]))
      part = Primitive.to_str(block_given? ? yield(Primitive.string_between(text, span[0], span[1])) : replacement)
      raise ArgumentError, "replacement must be valid byte sequence '#{part}'" unless part.valid_encoding?
      unless part.encoding == text.encoding || (part.ascii_only? && text.encoding.ascii_compatible?)
        raise Encoding::CompatibilityError, "incompatible character encodings: #{text.encoding} and #{part.encoding}"
      end

      result.append_as_bytes(part)
      copied = span[1]
    end
    result.append_as_bytes(text.byteslice(copied..))
  end

  def scrub!(replacement = nil, &) = valid_encoding? ? self : Primitive.string_update(scrub(replacement, &))

  def unicode_normalize(form = :nfc) = Runtime.unicode_normalizer.normalize(self, form)

  def unicode_normalize!(form = :nfc) = replace(unicode_normalize(form))

  def unicode_normalized?(form = :nfc) = Runtime.unicode_normalizer.normalized?(self, form)
end

module UnicodeNormalize; end

module Runtime
  # As in CRuby, normalisation is the standard library's.
  def self.unicode_normalizer
    require "unicode_normalize/normalize" unless UnicodeNormalize.respond_to?(:normalize)
    UnicodeNormalize
  end

  # What is left of `String#encode` once there are options or faults. With no target given, it is `lenient`.
  def self.transcode(string, from, to, options, lenient)
    Primitive.attr! :hidden
    options = lenient ? { invalid: :replace, undef: :replace, **options } : options || {}
    flags = Encoding::Converter.__send__(:flags_for, options)
    is_decorated = flags > 0xff
    if Encoding === from && Encoding === to
      text = Primitive.string_copy(string).force_encoding(from)
      if from == to || (text.ascii_only? && to.ascii_compatible?)
        text = text.scrub(options[:replace]) if options[:invalid]
        return text.force_encoding(to) unless is_decorated
        return text.encode(Encoding::UTF_8).encode(to, **options) unless to.ascii_compatible?

        return Encoding::Converter.new("", "", flags).__send__(:convert_all, text).force_encoding(to)
      end
      replacement = options[:replace] || (to.name.start_with?("UTF") ? "\uFFFD" : "?")
      invalid, undefined = flags & Encoding::Converter::INVALID_REPLACE, flags & Encoding::Converter::UNDEF_REPLACE
      if flags == invalid | undefined && String === replacement && (replacement.ascii_only? || !options[:replace])
        replaced = Primitive.string_transcoded_replacing(string, from, to, invalid != 0, undefined != 0, replacement)
        return replaced if replaced
      end
    elsif from == to
      return Primitive.string_copy(string)
    end
    fallback = options[:fallback]
    fallback = Primitive.try_hash(fallback) || (fallback if fallback.respond_to?(:[]))
    converted = Encoding::Converter.new(from, to, **options).__send__(:convert_all, string) do |char|
      text = fallback && fallback[char]
      next if text.nil?

      text = Primitive.to_str(text)
      Primitive.string_transcoded(text, text.encoding, to) ? text : raise(ArgumentError, "too big fallback string")
    end
    converted.force_encoding(to)
  end
end
