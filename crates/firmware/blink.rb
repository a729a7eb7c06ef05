# The firmware's program. blink.out is what it prints.
class Beacon
  MORSE = { "s" => "...", "o" => "---" }.freeze
  SECONDS = { "." => 0.1, "-" => 0.3 }.freeze

  def initialize(pin)
    @light = GPIO.new(pin)
  end

  # Yields the length of each flash.
  def signal(word)
    word.each_char do |letter|
      MORSE.fetch(letter).each_char do |mark|
        @light.write(true)
        yield SECONDS[mark]
      ensure
        @light.write(false)
      end
    end
  end
end

lit = 0.0
Beacon.new(8).signal("so") { lit += it }
puts format("lit for %.2f s, at a level of %.3f", lit, Math.sqrt(lit))

[-> { Beacon.new(40) }, -> { Beacon.new(8).signal("x") }].each do |attempt|
  attempt.call
rescue ArgumentError, KeyError => e
  puts "#{e.class}: #{e.message}"
end

readings = Array.new(50)
before = GC.stat(:total_allocated_objects)
350_000.times { |tick| readings[tick % 50] = { at: "t#{tick}", level: [tick * 0.5] } }
p readings.last, GC.stat(:total_allocated_objects) - before > 1_000_000
readings = nil

def exhaust(name, hoard)
  loop { yield hoard }
rescue NoMemoryError, SystemStackError => e
  hoard.clear
  puts "#{name}: #{e.class}"
end

def descend = [1].map { descend }

exhaust("objects", []) { it[0] = [it[0], "link"] }
exhaust("array", []) { it << 1 }
exhaust("string", +"") { it << "more" }
exhaust("hash", {}) { it[it.size] = 1 }
exhaust("at once", []) { "x" * 1_000_000 }
exhaust("recursion", []) { descend }
p 2**100, (1..100).sum
