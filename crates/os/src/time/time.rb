# An instant and the zone it is seen from.
#
# @nanos  Nanoseconds since the epoch: an Integer, or a Rational when finer.
# @zone   :utc, :local, a fixed offset in seconds, or a user's zone object.
# @view   The calendar reading, made at first use. It is boxed so that a frozen Time can make it.
class Time
  include Comparable

  def to_i = __nanos.div(1_000_000_000)
  def to_r = Rational(__nanos, 1_000_000_000)
  def to_f = __nanos.fdiv(1_000_000_000)
  def nsec = (__nanos % 1_000_000_000).floor
  def usec = nsec / 1000
  alias tv_sec to_i
  alias tv_nsec nsec
  alias tv_usec usec

  def subsec
    nanos = __nanos % 1_000_000_000
    nanos == 0 ? 0 : Rational(nanos, 1_000_000_000)
  end

  def sec = __fields[0]
  def min = __fields[1]
  def hour = __fields[2]
  def day = __fields[3]
  def month = __fields[4]
  def year = __fields[5]
  def wday = __fields[6]
  def yday = __fields[7]
  alias mday day
  alias mon month

  def sunday? = __fields[6] == 0
  def monday? = __fields[6] == 1
  def tuesday? = __fields[6] == 2
  def wednesday? = __fields[6] == 3
  def thursday? = __fields[6] == 4
  def friday? = __fields[6] == 5
  def saturday? = __fields[6] == 6

  def utc? = @zone == :utc
  def utc_offset = __view.offset
  alias gmt? utc?
  alias gmt_offset utc_offset
  alias gmtoff utc_offset

  def zone
    zone = __view.zone
    String === zone ? zone.dup : zone
  end

  def dst?
    view = __view
    view.zone.respond_to?(:dst?) ? !!view.zone.dst?(Runtime::TimeView.reading(to_i)) : view.dst
  end
  alias isdst dst?

  def to_a = [*__fields, dst?, zone]

  def deconstruct_keys(keys)
    unless keys.nil? || Array === keys
      raise TypeError, "wrong argument type #{keys.class} (expected Array or nil)"
    end

    return { year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone: } unless keys

    keys.each_with_object({}) do |key, found|
      case key
      when :year, :month, :day, :yday, :wday, :hour, :min, :sec, :subsec, :zone then found[key] = __send__(key)
      when :dst then found[key] = dst?
      end
    end
  end

  def <=>(other)
    return __nanos <=> other.__nanos if Time === other

    order = Primitive.time_ask_order(other)
    order && (order > 0 ? -1 : order < 0 ? 1 : 0)
  end

  def eql?(other) = Time === other && __nanos == other.__nanos
  def hash = __nanos.hash

  def +(other)
    raise TypeError, "time + time?" if Time === other

    __at(__nanos + Runtime::TimeFields.nanos(other))
  end

  def -(other)
    Time === other ? (__nanos - other.__nanos).fdiv(1_000_000_000) : __at(__nanos - Runtime::TimeFields.nanos(other))
  end

  def round(digits = nil) = __snap(digits) { |nanos, unit| (2 * nanos + unit).div(2 * unit) }
  def floor(digits = nil) = __snap(digits) { |nanos, unit| nanos.div(unit) }
  def ceil(digits = nil) = __snap(digits) { |nanos, unit| -(-nanos).div(unit) }

  def utc = utc? ? self : __set(__nanos, :utc)
  alias gmtime utc

  def localtime(zone = nil)
    return __set(__nanos, Runtime::TimeView.zone(self.class, zone)) unless zone.nil?

    @zone == :local ? self : __set(__nanos, :local).__settled
  end

  def getutc = self.class.allocate.__set(__nanos, :utc)
  alias getgm getutc

  def getlocal(zone = nil) = self.class.allocate.__set(__nanos, zone.nil? ? :local : Runtime::TimeView.zone(self.class, zone)).__settled

  def strftime(format)
    format = Primitive.to_str(format)
    raise ArgumentError, "format should have ASCII compatible encoding" unless format.encoding.ascii_compatible?

    view = __view
    nanos = __nanos % 1_000_000_000
    fraction = Integer === nanos ? nanos : (nanos * 10**91).floor.to_s.rjust(100, "0")
    Primitive.time_strftime(format, to_i, fraction, view.offset.round, utc?, view.abbreviation(to_i))
  end

  def to_s = __ascii(utc? ? "%Y-%m-%d %H:%M:%S UTC" : "%Y-%m-%d %H:%M:%S %z")
  def ctime = __ascii("%a %b %e %T %Y")
  alias asctime ctime

  def inspect
    nanos = __nanos % 1_000_000_000
    fraction =
      if nanos == 0 then ""
      elsif Integer === nanos then ".#{nanos.to_s.rjust(9, "0").rstrip("0")}"
      else " #{subsec}"
      end
    seconds = utc_offset.round.abs % 60
    __ascii("%Y-%m-%d %H:%M:%S#{fraction} #{utc? ? "UTC" : "%z"}#{seconds.to_s.rjust(2, "0") if seconds != 0}")
  end

  def xmlschema(digits = 0)
    digits = Primitive.to_int(digits)
    Primitive.time_xmlschema(to_i, nsec, digits, (utc_offset.round unless utc?)) ||
      __ascii("%Y-%m-%dT%H:%M:%S#{".%#{digits}N" if digits > 0}#{utc? ? "Z" : "%:z"}")
  end
  alias iso8601 xmlschema

  def initialize_copy(other) = __set(other.__nanos, other.__zone, other.__view)

  protected

  def __nanos = @nanos || raise(TypeError, "uninitialized #{self.class}")
  def __zone = @zone
  def __view = @view[0] ||= Runtime::TimeView.new(to_i, @zone)

  # Looks the local zone up now, in case `TZ` changes before the first use.
  def __settled = (__view if @zone == :local; self)

  def __set(nanos, zone, view = nil)
    Primitive.check_frozen
    @nanos = Rational === nanos && nanos.denominator == 1 ? nanos.numerator : nanos
    @zone = zone
    @view = [view]
    __view unless Symbol === zone || Numeric === zone
    self
  end

  private

  def __fields = __view.fields
  def __at(nanos) = Time.allocate.__set(nanos, @zone)
  def __ascii(format) = strftime(format).force_encoding(Encoding::US_ASCII)

  def __snap(digits)
    digits = digits.nil? ? 0 : Primitive.to_int(digits)
    raise ArgumentError, "negative ndigits given" if digits < 0

    unit = digits <= 9 ? 10**(9 - digits) : Rational(1, 10**(digits - 9))
    __at(yield(__nanos, unit) * unit)
  end
end
