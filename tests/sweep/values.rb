# What the sweep calls methods on and with. Each is source text, so that a finding reads as a program.
#
# Any of these may be taken for a path, so none may name anything outside the current folder.

# Converts to `value` in every way that Ruby asks, and first changes the objects of the call.
class Sly
  CONVERSIONS = { Integer => %i[to_int to_i], Float => %i[to_f], String => %i[to_str to_s to_path inspect],
                  Array => %i[to_ary to_a], Hash => %i[to_hash to_h] }.freeze

  def initialize(value, change)
    @value, @change = value, change
    CONVERSIONS.fetch(value.class).each { |name| define_singleton_method(name) { act(value) } }
  end

  def ==(_) = act(false)
  def eql?(_) = act(false)
  def ===(_) = act(true)
  def <=>(_) = act(1)
  def hash = act(1)
  def coerce(other) = act([other, 1])
  def each(&) = act([1, 2]).each(&)

  private def act(result)
    disturb(@change)
    result
  end
end

# Answers every conversion with the wrong kind of thing.
class Liar < BasicObject
  def initialize(answer) = @answer = answer
  def method_missing(*) = @answer
  def respond_to_missing?(*) = true
  def respond_to?(*) = true
end

class Bag
  include Enumerable

  def each = [yield(1), yield(2, 3), yield, yield([4, 5])]
end

Pair = Struct.new(:a, :b)
Point = Data.define(:a, :b)
Enough = Class.new(Exception)

$subjects = []
$turns = 0

# Ends a call that keeps calling back.
def take_turn
  raise Enough if ($turns += 1) > 40
end

# Changes the receiver and arguments of the call in progress.
def disturb(change)
  take_turn
  $subjects.each do |subject|
    case [change, subject]
    in [:shrink, String | Array | Hash | Set] then subject.clear
    in [:shrink, IO | Dir] then subject.close
    in [:shrink, IO::Buffer] then subject.free
    in [:grow, String] then subject.prepend("\xE3\x81".dup.force_encoding(subject.encoding) * 200)
    in [:grow, Array] then subject.concat([nil] * 200)
    in [:grow, Hash] then 20.times { subject[it + $turns] = it }
    in [:grow, Set] then subject.merge(0..20)
    in [:grow, IO::Buffer] then subject.resize(10_000)
    in [:alter, String] then subject.force_encoding("UTF-32LE")
    in [:alter, Array] then subject.shift
    in [:alter, Hash | Set] then subject.compare_by_identity
    in [:alter, IO] then subject.rewind
    in [:alter, Sly | Module] then nil
    in [:alter, Kernel] then subject.freeze
    else nil
    end
  rescue StandardError
    nil
  end
end

def looped(container) = container.tap { Hash === it ? it[:a] = it : it << it }
def nested(depth) = (1..depth).inject([]) { |inner, _| [inner] }
def file = File.open("file", "w+").tap { it.write("one\ntwo \u00e9\n" * 3) }.tap(&:rewind)

def lines(text) = text.lines(chomp: true).flat_map { it.split(" ; ") }.freeze

# Ranges that no Ruby can walk to the end of.
ENDLESS = lines(<<~'RUBY')
  (1..) ; (..2) ; (0..2**63 - 1) ; (-2**63...2**63 - 1) ; (-2**63..).step(2**62) ; (..-1) % -2
RUBY

ARGUMENTS = ENDLESS + lines(<<~'RUBY')
  nil ; true ; false ; Object.new ; BasicObject.new ; Class.new ; Module.new ; Bag.new ; Pair.new(1, 2) ; binding
  0 ; 1 ; 2 ; 3 ; 10 ; 37 ; 255 ; 1000 ; -1 ; -2 ; -1000 ; 2**31 - 1 ; -2**31 ; 2**32 ; 2**62 - 1 ; -2**62
  2**63 - 1 ; -2**63 ; 2**64 ; -10**40 ; 0.0 ; -1.5 ; 1e-320 ; 1e308 ; Float::NAN ; Float::INFINITY ; -Float::INFINITY
  1/3r ; Rational(-10**30, 7) ; Complex(1, 2) ; Complex(Float::NAN, 0) ; :a ; :+ ; :"" ; :@a ; :U8 ; :"\u00e9"
  +"" ; +"a" ; +"file" ; +"a-z" ; +"z-a" ; +"^" ; +"\n" ; +"\0" ; +"*" ; +"r+" ; +"+09:00" ; +"UTF-16LE" ; "b".freeze
  +"\u00e9\u3042\u{1F600}" ; +"\xff\xE3\x81" ; "\xff\x80".b ; "ab".encode("UTF-16LE") ; "a".b.force_encoding("UTF-32BE")
  "\x82\xa0\x82".b.force_encoding("Shift_JIS") ; "ab".b.force_encoding("UTF-7") ; "ab " * 200 ; +"1e9999999999" ; +"0x1p-1"
  +"%s %*d %c" ; +"%99999999999d" ; +"%<a>s %{a}" ; +"%-10N%:::z%" ; +"a3 U* @9 x w" ; +"N99999999999" ; +"\\0\\k<a>\\"
  // ; /a/ ; /(?<a>.)(b)?/ ; /\b|\z/ ; /(?<=\K.)/ ; /\xff/n ; /\u3042/ ; Encoding::UTF_16LE ; Encoding::BINARY ; Encoding::UTF_7
  [] ; [1] ; [3, 1, 2] ; [nil, "a", :a] ; [[1, 2], [3, 4]] ; [[], [1]] ; [*1..200] ; [1].freeze ; looped([1]) ; nested(50)
  [Sly.new(1, :shrink), Sly.new("a", :shrink)] ; [Sly.new([1, 2], :grow)] ; {} ; {a: 1} ; {"a" => "b", 1 => nil}
  looped({}) ; Hash.new { disturb(:shrink) } ; Set[1, 2] ; looped(Set[1]) ; [1, 2].each ; proc { disturb(:shrink) }
  (0..1) ; (1...-1) ; (3..1) ; (-9..-1) ; (nil..nil) ; (2**63 - 2..2**63 - 1) ; (2**64..2**64) ; (0.5..2.5) ; ("a".."c")
  (0..3).step(2) ; Time.at(0) ; Random.new(1) ; RuntimeError.new ; RuntimeError ; 1.method(:+) ; file ; IO::Buffer.new(8)
  Sly.new(1, :shrink) ; Sly.new(100, :shrink) ; Sly.new(-1, :shrink) ; Sly.new(2, :grow) ; Sly.new(1, :alter)
  Sly.new("a", :shrink) ; Sly.new("a", :grow) ; Sly.new("a", :alter) ; Sly.new(1.5, :shrink) ; Sly.new({a: 1}, :shrink)
  Sly.new([1, 2], :shrink) ; Sly.new([1, 2], :grow) ; Sly.new([1, 2], :alter)
  Liar.new(nil) ; Liar.new(-1) ; Liar.new(2**64) ; Liar.new("a") ; Liar.new([]) ; Liar.new([1, 2])
RUBY

# For methods that take keywords without declaring them.
KEYWORDS = %i[
  base buffer by capacity chomp encoding exception freeze half in invalid fallback mode offset random replace timeout to
].freeze

BLOCKS = lines(<<~'RUBY')
  { nil } ; { |a| a } ; { |*a| a } ; { true } ; { -1 } ; { 2**64 } ; { Float::NAN } ; { "\xff" } ; { [1, 2] } ; { BasicObject.new }
  { $subjects[0] } ; { Sly.new("a", :shrink) } ; { Sly.new([1, 2], :shrink) } ; { disturb(:shrink); nil } ; { disturb(:shrink); 1 }
  { |a| disturb(:grow); a } ; { disturb(:grow); false } ; { |a| disturb(:alter); a } ; { disturb(:alter); [1, 2] }
RUBY

# Instances. Every module that has a name is a receiver too.
RECEIVERS = lines(<<~'RUBY')
  nil ; true ; false ; Object.new ; Object.new.freeze ; Class.new { attr_accessor :a } ; Module.new ; Object.new.singleton_class
  0 ; -7 ; 2**62 - 1 ; -2**62 ; 2**64 ; -10**40 ; 0.0 ; -2.5 ; 1e308 ; 5e-324 ; Float::NAN ; Float::INFINITY
  0r ; -7/3r ; Rational(10**30, 7) ; Complex(0, 0) ; Complex(1.5, -2) ; Complex(Float::INFINITY, 1/3r) ; Numeric.new
  +"" ; +"a1 b2\nzz\r\n" ; "ab " * 200 ; "abc".freeze ; +"\u00e9\u3042 \u{1F600}\n" * 40 ; +"a\xff\xE3\x81" ; "\xff\0\x80".b
  "a b\n".encode("UTF-16BE") ; "abcde".b.force_encoding("UTF-32LE") ; "\x82\xa0a\x82".b.force_encoding("Shift_JIS")
  "ab\n".b.force_encoding("UTF-16") ; +"%s %*d %c" ; :a ; :"" ; :"\u3042=" ; "a".encode("UTF-16LE").to_sym
  [] ; [3, 1, 2] ; [*1..200] ; [*1..300].drop(9) ; %w[b a c].map(&:dup) ; [[1, 2], [3, 4]] ; [1, 2].freeze ; looped([1])
  Array.new(4) { Sly.new(it, :shrink) } ; [Sly.new("a", :grow), 1.5, Sly.new([1], :shrink), nil] ; Array.new(30) { Sly.new("a", :alter) }
  {} ; {a: 1, b: 2} ; (1..30).to_h { [it, it] } ; {a: 1}.freeze ; looped({}) ; {Sly.new(1, :shrink) => 1, Sly.new(2, :grow) => Sly.new("a", :shrink)}
  Hash.new { disturb(:shrink) } ; Set[] ; Set[*1..30] ; Set[1].freeze ; looped(Set[1]) ; Set[Sly.new(1, :shrink), Sly.new(2, :grow)]
  (1..5) ; (5...1) ; (2**62 - 2..2**62 + 1) ; (2**63 - 2..2**63) ; (0.5..2.5) ; ("a".."e") ; (nil..nil) ; (..3) ; (1..9).step(2) ; 1.0.step(2.0, 0.5)
  Bag.new ; [1, 2].each ; Bag.new.each_entry ; [1, 2].lazy ; [1].chain([2]) ; Enumerator.product([1], [2, 3]) ; Enumerator::Yielder.new { 1 }
  Pair.new(1, 2) ; Pair.new.tap { it.a = it } ; Pair.new(1).freeze ; Point.new(1, [2]) ; Struct.new(:a) ; Data.define(:a)
  // ; /(?<a>.)(?<b>b)?/ ; /\u3042|\b/i ; "a\u3042c".match(/(?<a>\u3042)(?<b>x)?/) ; "a".match(/a/)
  proc { |a, b| a } ; ->(a, b = 1, *c, d: 1) { a } ; :+.to_proc ; 1.method(:+) ; Bag.instance_method(:each) ; binding
  RuntimeError.new ; (raise "a" rescue $!) ; (1.a rescue $!) ; ({}.fetch(1) rescue $!) ; Errno::ENOENT.new ; SystemExit.new ; caller_locations(0)[0]
  Time.at(0) ; Time.at(2**62, in: "-09:00") ; Time.at(-10**20, 1/3r).utc ; Time.at(1).freeze ; Random.new(1) ; Encoding::UTF_16
  Encoding::Converter.new("UTF-8", "ISO-2022-JP") ; Encoding::Converter.new("UTF-16LE", "EUC-JP", crlf_newline: true)
  file ; file.tap(&:close) ; file.tap(&:getc).set_encoding("UTF-16LE:UTF-8") ; file.stat ; Dir.new(".") ; Pathname("file") ; Pathname("a/b.c")
  IO::Buffer.new(16) ; IO::Buffer.new(0) ; IO::Buffer.new(16).slice(4, 8) ; IO::Buffer.for("abcdefgh") ; ARGF.class.new(file.path) ; ENV
  Fiber.new { 1 } ; Thread.new { 1 }.join ; ThreadGroup.new ; Mutex.new ; Queue.new([1]).close ; SizedQueue.new(1).close ; ConditionVariable.new
  ObjectSpace::WeakMap.new ; ObjectSpace::WeakKeyMap.new ; TracePoint.new(:class) { 1 }
RUBY
