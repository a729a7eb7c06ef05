# Choosing a stream's encodings, by name or by its byte order mark.
class IO
  def set_encoding(external, internal = nil, **options)
    if internal
      external = Encoding.find(external)
      internal = Primitive.try_string(internal) || internal
      internal = internal == "-" ? false : Encoding.find(internal)
    elsif external
      external, internal, by_bom = Runtime::OpenMode.encodings(external)
    end
    if !(external || Encoding.default_external).ascii_compatible? && !internal && !by_bom && !binmode? && Primitive.io_readable
      raise ArgumentError, "ASCII incompatible encoding needs binmode"
    end

    __use_encodings(external, internal, Runtime::OpenMode.transcoding(options, binmode?), false)
  end

  def set_encoding_by_bom
    Primitive.check_frozen
    raise ArgumentError, "ASCII incompatible encoding needs binmode" unless binmode?
    raise ArgumentError, "encoding conversion is set" if internal_encoding
    raise ArgumentError, "encoding is set to #{external_encoding} already" if external_encoding != Encoding::BINARY

    __byte_order_mark&.tap { |encoding| Primitive.io_set_encodings(encoding, nil, nil) }
  end

  private

  def __use_encodings(external, internal, transcoding, by_bom)
    external = __byte_order_mark || external if by_bom
    source = external || Encoding.default_external
    internal = Encoding.default_internal if internal.nil?
    external = source if internal && source != Encoding::BINARY
    internal = nil if source == Encoding::BINARY || internal == source
    Primitive.io_set_encodings(external, internal || nil, transcoding)
    self
  end

  # Consumes a byte order mark, reading no further than one could reach, and returns its encoding.
  def __byte_order_mark
    return unless Primitive.io_readable

    seen = []
    while Runtime::BYTE_ORDER_MARKS.any? { |_, mark| mark.size > seen.size && mark.first(seen.size) == seen } && (byte = getbyte)
      seen << byte
    end
    name, mark = Runtime::BYTE_ORDER_MARKS.find { |_, bytes| seen.first(bytes.size) == bytes }
    seen.drop(mark ? mark.size : 0).reverse_each { |extra| ungetbyte(extra) }
    Encoding.find(name) if name
  end
end

module Runtime
  BYTE_ORDER_MARKS = {
    "UTF-8" => [0xef, 0xbb, 0xbf], "UTF-32LE" => [0xff, 0xfe, 0, 0], "UTF-16LE" => [0xff, 0xfe],
    "UTF-16BE" => [0xfe, 0xff], "UTF-32BE" => [0, 0, 0xfe, 0xff]
  }.freeze
end
