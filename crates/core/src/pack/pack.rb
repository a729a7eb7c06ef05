# The keywords and blocks of `pack` and `unpack`.
class Array
  def pack(fmt, buffer: nil)
    Primitive.attr! arity: -2
    Primitive.array_pack(fmt, buffer)
  end
end

class String
  def unpack(fmt, offset: 0)
    Primitive.attr! arity: -2
    return Primitive.string_unpack(self, fmt, offset, nil, true) unless block_given?

    text = Primitive.string_snapshot
    fmt = Primitive.to_str(fmt)
    Runtime.each_in_prefixes(->(count) { Primitive.string_unpack(text, fmt, offset, count, false) }) { |item| yield item }
    nil
  end

  def unpack1(fmt, offset: 0)
    Primitive.attr! arity: -2
    Primitive.string_unpack(self, fmt, offset, 1, false)[0]
  end
end
