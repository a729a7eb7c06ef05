# A Time for Marshal: its UTC reading packed into two words, then how far its year is outside the
# 16 bits they have for it. The rest is in the String's hidden fields.
class Time
  class << self
    private

    def _load(bytes)
      bytes = Primitive.to_str(bytes)
      raise TypeError, "marshaled time format differ" if bytes.bytesize < 8

      time = allocate
      bytes.instance_variables.each { |name| Primitive.set_field_of(time, name, Primitive.field_of(bytes, name)) }
      date, clock = bytes.unpack("VV")
      return time.__send__(:__set, date * 1_000_000_000 + clock * 1000, :local) if date[31] == 0

      nanos = Runtime::TimeMarshal.nanos(bytes, date, clock)
      return time.__send__(:__set, nanos, :utc) if date[30] == 1

      time.__send__(:__set, nanos, *Runtime::TimeMarshal.zone(self, bytes, nanos.div(1_000_000_000)))
    end
  end

  private

  def _dump(_limit = nil)
    bytes = Runtime::TimeMarshal.pack(__nanos, @zone == :utc)
    instance_variables.each { |name| Primitive.set_field_of(bytes, name, Primitive.field_of(self, name)) }
    Runtime::TimeMarshal.add_fraction(bytes, __nanos % 1000)
    Primitive.set_field_of(bytes, :offset, __view.offset) unless @zone == :utc
    zone = __view.zone
    Primitive.set_field_of(bytes, :zone, zone.nil? || String === zone ? zone : zone.name)
    bytes
  end
end

module Runtime
  module TimeMarshal
    def self.pack(nanos, utc)
      second, minute, hour, day, month, year = Primitive.time_fields(nanos.div(1_000_000_000))
      stored = year.clamp(1900, 1900 + 0xffff)
      date = 1 << 31 | (utc ? 1 << 30 : 0) | (stored - 1900) << 14 | (month - 1) << 10 | day << 5 | hour
      bytes = [date, minute << 26 | second << 20 | (nanos % 1_000_000_000).div(1000)].pack("VV")
      return bytes if stored == year

      excess = (year - stored).abs.digits(256)
      bytes << [excess.size + 5, *excess].pack("C*")
    end

    # What is finer than a microsecond, as a fraction and, for Ruby 1.9.1, as decimal digits.
    def self.add_fraction(bytes, nanos)
      return if nanos == 0

      Primitive.set_field_of(bytes, :nano_num, nanos.numerator)
      Primitive.set_field_of(bytes, :nano_den, nanos.denominator)
      Primitive.set_field_of(bytes, :submicro, [nanos.floor.to_s.rjust(3, "0")].pack("H*").delete_suffix("\0")) if nanos >= 1
    end

    def self.fraction(bytes)
      numerator = Primitive.field_of(bytes, :nano_num)
      denominator = Primitive.field_of(bytes, :nano_den)
      return Rational(TimeFields.exact(numerator), TimeFields.exact(denominator)) if numerator && denominator

      digits = Primitive.field_of(bytes, :submicro)
      digits ? Primitive.to_str(digits).unpack1("H3").ljust(3, "0").to_i : 0
    end

    def self.nanos(bytes, date, clock)
      year = Primitive.field_of(bytes, :year) || date[14, 16] + 1900
      if bytes.bytesize > 8
        size, *digits = bytes.unpack("@8C*")
        raise TypeError, "marshaled time format differ" unless digits.size == size - 5

        excess = digits.reverse.inject(0) { |sum, digit| sum << 8 | digit }
        year += year == 1900 ? -excess : excess
      end
      years, month = date[10, 4].divmod(12)
      seconds = Primitive.time_seconds(year + years, month + 1, 1, date[0, 5], clock[26, 6], clock[20, 6])
      (seconds + (date[5, 5] - 1) * 86_400) * 1_000_000_000 + clock[0, 20] * 1000 + fraction(bytes)
    end

    # The zone, and a view that keeps its name when only its offset is known.
    def self.zone(owner, bytes, seconds)
      name = Primitive.try_string(Primitive.field_of(bytes, :zone))
      found = owner.find_timezone(name) if name && owner.respond_to?(:find_timezone)
      return [found] if found

      offset = Primitive.field_of(bytes, :offset)
      return [:local] unless (Integer === offset || Rational === offset) && offset.abs < 86_400

      view = TimeView.new(seconds, offset)
      Primitive.set_field_of(view, :zone, name)
      [offset, view]
    end
  end
end
