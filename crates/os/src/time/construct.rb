# The ways to make a Time.
module Runtime
  # Checks and converts the numbers that name a time.
  module TimeFields
    MONTHS = %w[jan feb mar apr may jun jul aug sep oct nov dec].freeze
    UNITS = { millisecond: 1_000_000, usec: 1000, microsecond: 1000, nsec: 1, nanosecond: 1 }.freeze
    TEXT = /\A([-+]?\d+)(?:-(\d+)(?:-(\d+)(?:[ T]\s*(\d+)(?::(\d+)(?::(\d+))?)?(?:\.(\d*))?)?)?)?(?:\s*(\S+))?\z/

    # `value` as an Integer or a Rational.
    def self.exact(value)
      return value if Integer === value

      number =
        if value.nil? || String === value || !value.respond_to?(:to_int) then nil
        elsif value.respond_to?(:to_r) then value.to_r
        else Primitive.to_int(value)
        end
      unless Integer === number || Rational === number
        raise TypeError, "can't convert #{value.class} into an exact number"
      end

      number.denominator == 1 ? number.numerator : number
    end

    def self.nanos(seconds) = exact(seconds) * 1_000_000_000
    def self.whole(value) = String === value ? Integer(value, 10) : Primitive.to_int(value)
    def self.real(value) = String === value ? Integer(value, 10) : exact(value)

    def self.bounded(value, name, range, bits)
      return range.begin if value.nil?

      value = whole(value)
      return value if range.cover?(value)

      raise ArgumentError, "#{value < 0 || value >= 1 << bits ? "argument" : name} out of range"
    end

    # The whole seconds of a calendar reading as if it were in UTC, and the nanoseconds left over.
    def self.wall(year, month, day, hour, minute, second)
      plain = Primitive.time_plain_seconds(year, month, day, hour, minute, second)
      return [plain, 0] if plain

      year = whole(year)
      if (name = Primitive.try_string(month))
        month = MONTHS.index(name.downcase)&.succ || name
      end
      month = bounded(month, "mon", 1..12, 4)
      day = bounded(day, "mday", 1..31, 5)
      hour = bounded(hour, "argument", 0..24, 5)
      minute = bounded(minute, "min", 0..(hour == 24 ? 0 : 59), 6)
      second, fraction = second.nil? ? [0, 0] : real(second).divmod(1)
      second = bounded(second, "sec", 0..(hour == 24 ? 0 : 60), 6)
      [Primitive.time_seconds(year, month, day, hour, minute, second), fraction * 1_000_000_000]
    end

    # What `wall` gives, and the zone.
    def self.read(text, precision)
      plain = Primitive.time_read_plain(text) if Primitive.identical(precision, 9)
      return plain if plain

      fields, zone = parse(text, precision)
      wall(*fields) << zone
    end

    # The six fields and the zone in what `Time#inspect` or `Time#xmlschema` wrote.
    def self.parse(text, precision)
      raise ArgumentError, "time string should have ASCII compatible encoding" unless text.encoding.ascii_compatible?

      match = TEXT.match(text) or raise ArgumentError, "can't parse: #{text.inspect}"
      year, *parts, fraction, zone = match.captures
      raise ArgumentError, "can't parse: #{text.inspect}" if year.delete("-+").size < 4
      return [[year, nil, nil, nil, nil, nil], nil] if parts[0].nil? && zone.nil?

      parts.each do |part|
        raise ArgumentError, "can't parse: #{text.inspect}" if part && part.size != 2
      end
      raise ArgumentError, "no time information in #{text.inspect}" unless parts[2]
      raise ArgumentError, "can't parse: #{text.inspect}" if fraction && !parts[4]
      raise ArgumentError, "missing #{parts[3] ? "sec" : "min"} part: #{text[match.begin(4)..]}" unless parts[4]

      fraction = fraction[0, precision] if fraction && precision && (precision = Primitive.to_int(precision)) >= 0
      raise ArgumentError, "subsecond expected after dot: #{text[match.begin(4)..match.end(7)]}" if fraction == ""

      parts[4] = parts[4].to_i + Rational(fraction.to_i, 10**fraction.size) if fraction
      [[year, *parts], zone]
    end
  end
end

class Time
  class << self
    def now(in: nil) = allocate.__send__(:__now, { in: }[:in])

    def at(time, subsecond = (whole = true), unit = :microsecond, in: nil)
      Primitive.attr! arity: -2
      zone = { in: }[:in]
      zone = Runtime::TimeView.zone(self, zone) unless zone.nil?
      if whole && Time === time
        return allocate.__send__(:__set, time.__send__(:__nanos), zone || time.__send__(:__zone))
      end

      nanos = Runtime::TimeFields.nanos(time)
      nanos += Runtime::TimeFields.exact(subsecond) * Runtime::TimeFields::UNITS.fetch(unit) { raise ArgumentError, "unexpected unit: #{unit}" } unless whole
      allocate.__send__(:__set, nanos, zone || :local)
    end

    def utc(*fields) = allocate.__send__(:__compose, fields, :utc)
    def local(*fields) = allocate.__send__(:__compose, fields, :local)
    alias gm utc
    alias mktime local
  end

  def initialize(year = (now = true), month = (alone = true; nil), day = nil, hour = nil, minute = nil, second = nil,
                 zone = nil, in: nil, precision: 9)
    keyword = { in: }[:in]
    raise ArgumentError, "timezone argument given as positional and keyword arguments" if zone && keyword
    return __now(keyword) if now

    if alone && String === year
      wall, nanos, zone = Runtime::TimeFields.read(year, precision)
    else
      wall, nanos = Runtime::TimeFields.wall(year, month, day, hour, minute, second)
    end
    zone = keyword if zone.nil?
    local = zone.nil? || zone == :dst || zone == :std
    __resolve(wall, nanos, local ? :local : Runtime::TimeView.zone(self.class, zone), zone == :dst)
  end

  private

  def __now(zone) = __set(Primitive.time_now, zone.nil? ? :local : Runtime::TimeView.zone(self.class, zone))

  # From the arguments of `Time.utc`, which may also be those that `to_a` returns.
  def __compose(fields, zone)
    return __resolve(*Runtime::TimeFields.wall(*fields.first(6).reverse), zone, fields[8]) if fields.size == 10
    unless (1..8).cover?(fields.size)
      raise ArgumentError, "wrong number of arguments (given #{fields.size}, expected 1..8)"
    end

    wall, nanos = Runtime::TimeFields.wall(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5])
    if fields.size == 7 && !fields[6].nil?
      nanos = Runtime::TimeFields.real(fields[6]) * 1000
      raise ArgumentError, "subsecx out of range" unless nanos >= 0 && nanos < 1_000_000_000
    end
    __resolve(wall, nanos, zone, false)
  end

  def __resolve(wall, nanos, zone, earlier)
    seconds, view = Runtime::TimeView.resolve(wall, zone, earlier)
    __set(seconds * 1_000_000_000 + nanos, zone, view).__settled
  end
end
