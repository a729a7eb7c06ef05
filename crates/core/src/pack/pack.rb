class Array
  def pack(fmt, buffer: nil)
    Primitive.attr! arity: -2
    Primitive.array_pack(fmt, buffer)
  end
end

class String
  def unpack(fmt, offset: 0)
    Primitive.attr! arity: -2
    return Primitive.string_unpack(fmt, offset, false, true) unless block_given?

    Primitive.string_unpack(fmt, offset, false, false).each { |item| yield item }
    nil
  end

  def unpack1(fmt, offset: 0)
    Primitive.attr! arity: -2
    Primitive.string_unpack(fmt, offset, true, false)[0]
  end
end
