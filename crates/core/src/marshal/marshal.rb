# Marshal's version, and the keywords of `load`.
module Marshal
  MAJOR_VERSION = 4
  MINOR_VERSION = 8

  def self.load(source, proc = nil, freeze: false)
    Primitive.attr! arity: -2
    Primitive.marshal_load(source, proc, freeze)
  end

  class << self
    alias restore load
  end
end
