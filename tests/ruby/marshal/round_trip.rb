Point = Struct.new(:x, :y)
Size = Data.define(:width)
module Tagged; end
class List < Array; end
class Table < Hash; end

class Packed
  def initialize(text) = @text = text
  def _dump(_limit) = @text
  def self._load(text) = new(text)
end

class Boxed
  def marshal_dump = [1, 2]
  def marshal_load(parts) = @parts = parts
end

shared = +"shared"
cycle = [].tap { it << it }
[
  [nil, true, false, 0, 122, 123, -123, -124, 256, -256, -257, 2**30 - 1, 2**30, -2**30, -2**30 - 1, 2**64],
  [0.0, -0.0, 1.5, 1.5, 100.0, 123.0, 1e-4, 1e-5, 1e100, Float::INFINITY, -Float::INFINITY, Float::NAN],
  [:a, :a, :é, "é", "\xff".b, "a".encode("EUC-JP"), "b".encode("EUC-JP"), shared, shared, cycle],
  [{ a: 1 }, Hash.new(5), Table.new.compare_by_identity, Hash.ruby2_keywords_hash({ a: 1 })],
  [Point.new(1, 2), Size.new(3), 1..2, (1...), 2r / 3, 2i, Set[1, :a], /é/i, /\d/, String, Kernel, Encoding::UTF_8],
  [List[1].extend(Tagged).tap { it.instance_variable_set(:@a, 1) }, Packed.new("x"), Boxed.new],
  [Time.utc(2000, 1, 2, 3, 4, 5), Time.at(1, 123_456_789, :nsec, in: "+01:00"), Time.utc(1800), Time.utc(70_000)],
].each do |values|
  bytes = Marshal.dump(values)
  p bytes, Marshal.dump(Marshal.load(bytes)) == bytes
end

errors = Marshal.load(p(Marshal.dump([RuntimeError.new("no"), KeyError.new("no", key: 1), SystemExit.new(2, "bye")])))
p errors, errors[1].key, errors[2].status
p Marshal.load(Marshal.dump(Random.new(7))).rand(1000)
p Marshal.load(Marshal.dump([1, [2]]), ->(value) { Integer === value ? value + 1 : value })
p Marshal.load(Marshal.dump([+"a", +"a"]), freeze: true).then { [it.frozen?, it[0].equal?(it[1])] }

def report
  yield
rescue ArgumentError, TypeError => error
  p error
end

report { Marshal.dump([[1]], 2) }
report { Marshal.dump(proc {}) }
report { Marshal.dump(Hash.new {}) }
["[\x04\xff\xff\xff\x3f", "\"\x04\xff\xff\xff\x3f", "@\x06", ";\x00", "?", "c\x09Nope", "o:\x0aArray\x00"].each do |body|
  report { Marshal.load("\x04\x08#{body}") }
end
