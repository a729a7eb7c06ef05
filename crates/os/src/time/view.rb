# How an instant looks from a zone.
module Runtime
  class TimeView
    UTC = "UTC".encode(Encoding::US_ASCII).freeze

    attr_reader :offset, :zone, :dst

    # What `Time` keeps for a zone argument: :utc, an offset or a zone object.
    def self.zone(owner, zone)
      if (text = Primitive.try_string(zone))
        named(text) || (owner.find_timezone(text) if owner.respond_to?(:find_timezone)) or
          raise ArgumentError, "\"+HH:MM\", \"-HH:MM\", \"UTC\" or \"A\"..\"I\",\"K\"..\"Z\" expected for utc_offset: #{text.b}"
      elsif !(Numeric === zone) && (zone.respond_to?(:utc_to_local) || zone.respond_to?(:local_to_utc))
        zone
      else
        checked(TimeFields.exact(zone))
      end
    end

    def self.named(text)
      offset = Primitive.time_named_offset(text)
      Integer === offset ? checked(offset) : offset
    end

    def self.checked(offset) = offset.abs < 86_400 ? offset : raise(ArgumentError, "utc_offset out of range")

    # The instant at which clocks in `zone` show `wall`, and its view if that took asking the zone.
    def self.resolve(wall, zone, earlier)
      case zone
      when :utc then [wall, nil]
      when :local then [Primitive.time_instant(wall, earlier), nil]
      when Numeric then [wall - zone, nil]
      else
        seconds = ask(zone, :local_to_utc, wall)
        [seconds, new(seconds, zone, checked(wall - seconds))]
      end
    end

    # What a zone object is handed: a time whose fields are those of `seconds`.
    def self.reading(seconds) = Time.at(seconds).utc

    def self.ask(zone, question, seconds)
      raise TypeError, "can't convert #{zone.class} into an exact number" unless zone.respond_to?(question)

      case answer = zone.__send__(question, reading(seconds))
      when Integer then answer
      when Time then question == :local_to_utc ? answer.to_i : answer.to_i + answer.utc_offset
      when ->(it) { it.respond_to?(:year) }
        Primitive.time_seconds(answer.year, answer.mon, answer.mday, answer.hour, answer.min, answer.sec)
      else answer.to_i
      end
    end

    def initialize(seconds, zone, offset = nil)
      @dst = false
      case zone
      when :utc then @offset, @zone = 0, UTC
      when :local then @offset, @dst, @zone = Primitive.time_observance(seconds)
      when Numeric then @offset = zone
      else @offset, @zone = offset || TimeView.checked(TimeView.ask(zone, :utc_to_local, seconds) - seconds), zone
      end
      @wall = (seconds + @offset).floor
    end

    # Second, minute, hour, day, month, year, day of the week and day of the year.
    def fields = @fields ||= Primitive.time_fields(@wall)

    def abbreviation(seconds)
      return @zone || "" if @zone.nil? || String === @zone
      return @zone.abbr(TimeView.reading(seconds)).to_s if @zone.respond_to?(:abbr)

      @zone.respond_to?(:name) ? @zone.name.to_s : ""
    end
  end
end
