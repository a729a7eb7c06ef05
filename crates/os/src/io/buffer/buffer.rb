# The parts of IO::Buffer that yield, or that are several steps on its bytes.
class IO
  class Buffer
    include Comparable

    class AccessError < RuntimeError; end
    class AllocationError < RuntimeError; end
    class InvalidatedError < RuntimeError; end
    class LockedError < RuntimeError; end
    class MaskError < ArgumentError; end

    PAGE_SIZE = Primitive.page_size
    DEFAULT_SIZE = 16 * PAGE_SIZE
    EXTERNAL = 1
    INTERNAL = 2
    MAPPED = 4
    SHARED = 8
    LOCKED = 32
    PRIVATE = 64
    READONLY = 128
    LITTLE_ENDIAN = 4
    BIG_ENDIAN = 8
    NETWORK_ENDIAN = BIG_ENDIAN
    HOST_ENDIAN = [1].pack("S").getbyte(0) == 1 ? LITTLE_ENDIAN : BIG_ENDIAN

    class << self
      def for(string)
        string = Primitive.to_str(string)
        return Primitive.buffer_over(string.dup.freeze, false) unless block_given?

        buffer = Primitive.buffer_over(string, !string.frozen?)
        raise "temporal locking already locked string" if !string.frozen? && Primitive.lock_string(string, true)

        begin
          yield buffer
        ensure
          Primitive.lock_string(string, false)
          Primitive.buffer_set_locked(buffer, false)
          buffer.free
        end
      end

      def string(size)
        raise TypeError, "not an Integer" unless Integer === size
        raise ArgumentError, "negative string size (or size too big)" if Primitive.to_long(size) < 0
        raise LocalJumpError, "no block given" unless block_given?

        ("\0".b * size).tap { |string| self.for(string) { yield it } }
      end

      def map(file, size = nil, offset = 0, flags = 0)
        size = Primitive.buffer_count(size, :Size) unless size.nil?
        raise ArgumentError, "Size can't be zero!" if size == 0
        raise ArgumentError, "Invalid negative or zero file size!" if (whole = file.size) <= 0
        raise ArgumentError, "Size can't be larger than file size!" if size && size > whole
        raise ArgumentError, "Offset can't be negative!" if (offset = Primitive.to_long(offset)) < 0
        raise ArgumentError, "Offset too large!" if offset + (size || 0) > whole

        Primitive.buffer_map(file, size || whole - offset, offset, flags)
      end

      def size_of(types) = Array === types ? types.sum { Primitive.buffer_type_size(it) } : Primitive.buffer_type_size(types)
    end

    def empty? = size == 0
    def external? = Primitive.buffer_flags & EXTERNAL != 0
    def internal? = Primitive.buffer_flags & INTERNAL != 0
    def mapped? = Primitive.buffer_flags & MAPPED != 0
    def shared? = Primitive.buffer_flags & SHARED != 0
    def locked? = Primitive.buffer_flags & LOCKED != 0
    def private? = Primitive.buffer_flags & PRIVATE != 0
    def readonly? = Primitive.buffer_flags & READONLY != 0

    def locked
      raise LockedError, "Buffer already locked!" if locked?

      begin
        Primitive.buffer_set_locked(self, true)
        yield self
      ensure
        Primitive.buffer_set_locked(self, false)
      end
    end

    def &(mask) = __twin.and!(mask)
    def |(mask) = __twin.or!(mask)
    def ^(mask) = __twin.xor!(mask)
    def ~ = __twin.not!
    def and!(mask) = Primitive.buffer_mask(mask, :&)
    def or!(mask) = Primitive.buffer_mask(mask, :|)
    def xor!(mask) = Primitive.buffer_mask(mask, :^)

    def get_values(types, offset)
      raise ArgumentError, "Argument buffer_types should be an array!" unless Array === types

      types.map { |type| get_value(type, offset).tap { offset += Primitive.buffer_type_size(type) } }
    end

    def set_values(types, offset, values)
      raise ArgumentError, "Argument buffer_types should be an array!" unless Array === types
      raise ArgumentError, "Argument values should be an array!" unless Array === values
      raise ArgumentError, "Argument buffer_types and values should have the same length!" if types.size != values.size

      types.zip(values) { |type, value| offset = set_value(type, offset, value) }
      offset
    end

    def each(type = :U8, offset = 0, count = nil)
      return enum_for(:each, type, offset, count) unless block_given?

      step = Primitive.buffer_type_size(type)
      offset = Primitive.buffer_count(offset, :Offset)
      raise ArgumentError, "The given offset is bigger than the buffer size!" if offset > size

      (count ? Primitive.buffer_count(count, :Count) : (size - offset) / step).times do
        yield offset, get_value(type, offset)
        offset += step
      end
      self
    end

    def each_byte(offset = 0, count = nil)
      block_given? ? each(:U8, offset, count) { |_, byte| yield byte } : enum_for(:each_byte, offset, count)
    end

    def values(type = :U8, offset = 0, count = nil) = [].tap { |all| each(type, offset, count) { |_, value| all << value } }

    def hexdump(offset = 0, length = nil, width = 16)
      raise ArgumentError, "Width must be at least 1!" if Primitive.buffer_count(width, :Width) < 1
      return if null? || !valid?

      bytes = get_string(offset, length && [length, size - offset].min).bytes
      bytes.each_slice(width).with_index.map do |row, index|
        text = row.map { it.between?(32, 126) ? it : 46 }.pack("C*")
        format("0x%08x %-*s %s", offset + index * width, 3 * width, row.map { format(" %02x", it) }.join, text)
      end.join("\n")
    end

    def inspect
      return to_s if empty? || !valid?

      "#{self}\n#{hexdump(0, 256)}#{"\n(and #{size - 256} more bytes not printed)" if size > 256}"
    end

    def read(io, length = nil, offset = 0) = __exchange(:io_read, io, nil, length, offset)
    def write(io, length = nil, offset = 0) = __exchange(:io_write, io, nil, length, offset)
    def pread(io, from, length = nil, offset = 0) = __exchange(:io_pread, io, from, length, offset)
    def pwrite(io, from, length = nil, offset = 0) = __exchange(:io_pwrite, io, from, length, offset)

    private

    def __twin = Buffer.new(size).tap { it.copy(self) }

    # Goes on until at least `length` bytes have moved, the stream ends or a call fails.
    def __exchange(hook, io, from, length, offset)
      io = IO.try_convert(io) or raise TypeError, "wrong argument type (expected IO)"
      length = slice(offset, length).size
      scheduler = Primitive.scheduler_with(hook)
      return scheduler.__send__(hook, io, self, *from, length, offset) if scheduler

      reading = hook == :io_read || hook == :io_pread
      io = Primitive.io_check_writable(io) unless reading
      total = 0
      while (count = Primitive.buffer_exchange(io, offset + total, from && from + total, reading)) > 0
        return total if (total += count) >= length
      end
      total > 0 ? total : count
    end
  end
end
