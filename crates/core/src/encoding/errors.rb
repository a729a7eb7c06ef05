# What a failed conversion raises.
class Encoding
  class ConverterNotFoundError < EncodingError; end

  class UndefinedConversionError < EncodingError
    attr_reader :source_encoding, :destination_encoding, :error_char

    def source_encoding_name = @source_encoding&.name

    def destination_encoding_name = @destination_encoding&.name

    private def describe(*details) = (@source_encoding, @destination_encoding, @error_char = details)
  end

  class InvalidByteSequenceError < EncodingError
    attr_reader :source_encoding, :destination_encoding, :error_bytes, :readagain_bytes

    def source_encoding_name = @source_encoding&.name

    def destination_encoding_name = @destination_encoding&.name

    def incomplete_input? = @incomplete_input

    private def describe(*details)
      @source_encoding, @destination_encoding, @error_bytes, @readagain_bytes, @incomplete_input = details
    end
  end
end
