module Marshal
  MAJOR_VERSION = 4
  MINOR_VERSION = 8

  def self.load(source, proc = nil, freeze: false) = Primitive.marshal_load(source, proc, freeze)

  class << self
    alias restore load
  end
end
