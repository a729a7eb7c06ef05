# Encoding's lists of names, and how Marshal writes one.
class Encoding
  UNICODE_VERSION = "17.0.0".encode(US_ASCII).freeze

  class CompatibilityError < EncodingError; end

  undef_method :clone

  class << self
    undef_method :new, :"<allocate>"

    def name_list = list.flat_map(&:names) | ["internal".freeze]

    def aliases
      list.each_with_object({}) { |encoding, aliases| encoding.names.drop(1).each { aliases[it] = encoding.name } }
    end

    def _load(name) = name
  end

  def _dump(*) = name
end
