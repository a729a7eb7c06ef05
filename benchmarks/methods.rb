# The 200 core methods that gems call most, each on a small and a large input: methods.rb [PATTERN].
# Prints a line for each: its name, the CPU nanoseconds of one call, and a checksum of its results.

class Bag
  include Enumerable

  def initialize(items) = @items = items
  def each(&) = @items.each(&)
end

class Version
  include Comparable
  attr_reader :parts

  def initialize(parts) = @parts = parts
  def <=>(other) = parts <=> other.parts
  def first(offset = 0) = parts[offset]
end

module Mixin
  def mixed = 1
end

WORDS = %w[alpha Beta gamma delta Epsilon zeta eta theta iota kappa lambda].freeze
def numbers(size, seed) = Array.new(size) { (it * 7919 + seed * 31) % (size * 3) }
def words(size, seed) = numbers(size, seed).map { "#{WORDS[it % WORDS.size]}#{it}" }

# What the expressions below may name. Each is made in four variants, which the calls take in turn.
INPUTS = {
  a: ->(size, seed) { numbers(size, seed) },
  a2: ->(size, seed) { numbers(size, seed) },
  b: ->(size, seed) { numbers(size, seed + 1) },
  holes: ->(size, seed) { numbers(size, seed).map { it if it.odd? } },
  pairs: ->(size, seed) { numbers(size, seed).zip(numbers(size, seed + 1)) },
  names: ->(size, seed) { words(size, seed) },
  bag: ->(size, seed) { Bag.new(numbers(size, seed)) },
  enum: ->(size, seed) { numbers(size, seed).each },
  range: ->(size, seed) { seed...size + seed },
  set: ->(size, seed) { numbers(size, seed).to_set },
  h: ->(size, seed) { words(size, seed).zip(1..).to_h },
  h2: ->(size, seed) { words(size, seed).zip(1..).to_h },
  other: ->(size, seed) { words(size, seed + 1).zip(1..).to_h },
  key: ->(size, seed) { words(size, seed).last.freeze },
  n: ->(size, seed) { size > 100 ? 7**150 + seed : 1234 + seed },
  m: ->(size, seed) { size > 100 ? 3**120 + seed : 17 + seed },
  code: ->(size, seed) { size > 100 ? 0x4e00 + seed : 65 + seed },
  x: ->(size, seed) { size > 100 ? 1.234567890123e30 * (seed + 1) : 1.5 + seed },
  y: ->(size, seed) { size * 0.37 + seed },
  s: ->(size, seed) { words(size, seed).join(" ") },
  s2: ->(size, seed) { words(size, seed).join(" ") },
  utf: ->(size, seed) { words(size, seed).join(" é") },
  padded: ->(size, seed) { "  #{words(size, seed).join(" ")} \n" },
  text: ->(size, seed) { words(size, seed).each_slice(2).map { "#{it.join(" ")}\n" }.join },
  digits: ->(size, seed) { (size > 100 ? 7**150 + seed : 1234 + seed).to_s },
  sym: ->(size, seed) { words(size, seed).first(size / 20 + 1).join("_").to_sym },
  source: ->(size, seed) { numbers(size / 10 + 2, seed).join(" + ") },
  re: ->(size, seed) { /(#{words(size, seed).last[0, 3]})(\w+)$/ },
  match: ->(size, seed) { /(\w+) (\w+)$/.match(words(size, seed).join(" ")) },
  v: ->(size, seed) { Version.new(numbers(size, seed)) },
  w: ->(size, seed) { Version.new(numbers(size, seed)[..-2] << 5) },
  meth: ->(size, seed) { Version.new(numbers(size, seed)).method(:first) },
  time: ->(size, seed) { Time.at(size * 1_700_000 + seed * 86_400, in: "+02:00") },
  null: ->(_size, _seed) { File.open(File::NULL, "w") }
}.freeze
SIZES = { small: 4, large: 1000 }.freeze

def cpu_time
  start = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
  yield
  Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) - start
end

# A loop that keeps every result in `kept`, so that no compiler can leave the call out.
def loop_for(expression, used)
  Module.new.tap { it.module_eval(<<~RUBY) }
    def self.run(calls, kept#{used.map { ", #{it}_inputs" }.join})
      turn = 0
      while turn < calls
        #{used.map { "#{it} = #{it}_inputs[turn & 3]" }.join("; ")}
        kept[turn & 3] = (#{expression})
        turn += 1
      end
    end
  RUBY
end

def measure(expression, size)
  used = INPUTS.keys.select { expression.match?(/(?<![\w.:\\%])#{it}\b/) }
  inputs = used.map { |name| Array.new(4) { INPUTS[name].call(size, it) } }
  subject = loop_for(expression, used)
  subject.run(4, kept = [], *inputs)
  checksum = kept.inspect.each_byte.inject(0) { |sum, byte| (sum * 31 + byte) % 1_000_000_007 }
  # YJIT compiles a method by its calls, and Balas on another thread.
  40.times { subject.run(4, kept, *inputs) }
  calls = 4
  2.times do
    calls *= 2 while cpu_time { subject.run(calls, kept, *inputs) } < 0.004
    sleep 0.005
  end
  [Array.new(5) { cpu_time { subject.run(calls, kept, *inputs) } }.sort[2] / calls, checksum]
end

DATA.each_line(chomp: true).grep(Regexp.new(ARGV.fetch(0, ""))).each do |line|
  name, expression = line.split(" ", 2)
  SIZES.each do |label, size|
    seconds, checksum = measure(expression, size)
    puts "#{name} #{label}\t#{(seconds * 1e9).round(2)}\t#{checksum}"
  end
end

__END__
Array#*                     a * 3
Array#+                     a + b
Array#-                     a - b
Array#<<                    (a << turn).pop
Array#<=>                   a <=> a2
Array#==                    a == a2
Array#[]                    a[turn & 3] + a[1, 2].size
Array#[]=                   a[turn & 3] = turn
Array#all?                  a.all? { it >= 0 }
Array#any?                  a.any? { it < 0 }
Array#clear                 a.dup.clear
Array#compact               holes.compact
Array#compact!              holes.dup.compact!
Array#concat                [turn].concat(a)
Array#count                 a.count { it > 5 }
Array#delete                a.dup.delete(a[1])
Array#delete_if             a.dup.delete_if { it.odd? }
Array#drop                  a.drop(2)
Array#each                  sum = 0; a.each { sum += it }; sum
Array#empty?                a.empty?
Array#eql?                  a.eql?(a2)
Array#find                  last = a[-1]; a.find { it == last }
Array#flatten               pairs.flatten
Array#freeze                a.freeze.size
Array#hash                  a.hash == a2.hash
Array#include?              names.include?(key)
Array#inspect               a.inspect
Array#join                  names.join(", ")
Array#length                a.length
Array#map                   a.map { it + 1 }
Array#map!                  a.map! { it ^ 1 }
Array#pop                   a.push(a.pop).size
Array#push                  a.push(turn, turn).pop(2)
Array#reject                a.reject { it.odd? }
Array#reject!               a.dup.reject! { it.odd? }
Array#reverse               a.reverse
Array#reverse_each          sum = 0; a.reverse_each { sum += it }; sum
Array#select                a.select { it.odd? }
Array#shift                 a.push(a.shift).size
Array#size                  a.size
Array#sort                  a.sort
Array#to_a                  a.to_a
Array#to_h                  pairs.to_h
Array#uniq                  a.uniq
Array#unshift               a.unshift(turn).pop
Array#zip                   a.zip(b)
Comparable#<                v < w
Comparable#>=               v >= w
Enumerable#each_with_index  sum = 0; bag.each_with_index { |item, at| sum += item * at }; sum
Enumerable#flat_map         bag.flat_map { [it, it] }
Enumerable#grep             bag.grep(Integer)
Enumerable#group_by         bag.group_by { it % 7 }
Enumerable#inject           bag.inject(0) { |sum, item| sum + item }
Enumerable#map              bag.map { it + 1 }
Enumerable#sort             bag.sort
Enumerable#sort_by          bag.sort_by { -it }
Enumerable#to_a             bag.to_a
Enumerator#each             sum = 0; enum.each { sum += it }; sum
Float#+                     x + y
Float#-                     x - y
Float#/                     x / y
Float#==                    x == y
Float#to_s                  x.to_s
Hash#==                     h == h2
Hash#[]                     h[key]
Hash#[]=                    h[key] = turn
Hash#clear                  h2.replace(h).clear
Hash#compare_by_identity    h.dup.compare_by_identity
Hash#default=               h.default = turn
Hash#delete                 h[key] = h.delete(key)
Hash#each                   sum = 0; h.each { |name, value| sum += name.size + value }; sum
Hash#each_value             sum = 0; h.each_value { sum += it }; sum
Hash#empty?                 h.empty?
Hash#fetch                  h.fetch(key)
Hash#freeze                 h.freeze.size
Hash#include?               h.include?(key)
Hash#inspect                h.inspect
Hash#key?                   other.key?(key)
Hash#keys                   h.keys
Hash#length                 h.length
Hash#merge                  h.merge(other)
Hash#merge!                 h.merge!(other)
Hash#size                   h.size
Hash#to_a                   h.to_a
Hash#values                 h.values
Hash#values_at              h.values_at(*names)
Integer#%                   n % m
Integer#*                   n * m
Integer#**                  n**3
Integer#+                   n + m
Integer#-                   n - m
Integer#/                   n / m
Integer#<                   n < m
Integer#<<                  n << 5
Integer#<=                  n <= m
Integer#<=>                 n <=> m
Integer#==                  n == m
Integer#>                   n > m
Integer#>=                  n >= m
Integer#chr                 code < 128 ? code.chr : code.chr(Encoding::UTF_8)
Integer#div                 n.div(m)
Integer#divmod              n.divmod(m)
Integer#round               n.round(-2)
Integer#to_s                n.to_s
Integer#|                   n | m
Kernel#Array                Array(range)
Kernel#Rational             Rational(n, m)
Kernel#binding              a && binding.local_variable_get(:a)
Kernel#catch                catch(:done) { a.each { throw :done, it if it == a[-1] } }
Kernel#define_singleton_method  Version.new(a).define_singleton_method(sym) { 1 }
Kernel#dup                  v.dup.parts
Kernel#eval                 eval(source)
Kernel#extend               Version.new(a).extend(Mixin).mixed
Kernel#freeze               Version.new(a).freeze.frozen?
Kernel#instance_variable_defined?  v.instance_variable_defined?(:@parts)
Kernel#instance_variable_get  v.instance_variable_get(:@parts)
Kernel#instance_variable_set  v.instance_variable_set(:@parts, a)
Kernel#is_a?                v.is_a?(Comparable)
Kernel#lambda               lambda { a }.call
Kernel#method               v.method(:first).arity
Kernel#object_id            v.object_id == Version.new(a).object_id
Kernel#proc                 proc { a }.call
Kernel#public_send          v.public_send(:first, 1)
Kernel#puts                 $stdout = null; puts s; $stdout = STDOUT; nil
Kernel#raise                begin; raise ArgumentError, s; rescue => error; error.message; end
Kernel#respond_to?          v.respond_to?(:first) && !v.respond_to?(sym)
Kernel#singleton_class      Version.new(a).singleton_class.superclass
MatchData#[]                match[1]
MatchData#begin             match.begin(1)
MatchData#end               match.end(2)
Method#call                 meth.call(1)
Range#each                  sum = 0; range.each { sum += it }; sum
Regexp#===                  re === s
Regexp#=~                   re =~ s
Regexp#match                re.match(s)
Regexp#match?               re.match?(s)
Regexp#source               re.source
Regexp#to_s                 re.to_s
Set#include?                set.include?(turn & 7)
String#%                    "%s: %05d %.2f" % [s, turn & 3, y]
String#*                    s * 3
String#+                    s + s2
String#+@                   +s.freeze
String#-@                   -s
String#<<                   +"" << s << s2
String#<=>                  s <=> s2
String#==                   s == s2
String#===                  s === s2
String#=~                   s =~ re
String#[]                   utf[utf.size / 2, 5]
String#[]=                  s[3, 2] = "xy"
String#b                    utf.b
String#bytesize             s.bytesize
String#chomp                padded.chomp
String#chomp!               padded.dup.chomp!
String#chop                 s.chop
String#chr                  s.chr
String#count                s.count("a-e")
String#delete               s.delete("aeiou")
String#downcase             s.downcase
String#dup                  s.dup
String#empty?               s.empty?
String#encode               utf.encode("ISO-8859-1")
String#encoding             s.encoding
String#end_with?            s.end_with?(key)
String#force_encoding       utf.force_encoding(Encoding::UTF_8).valid_encoding?
String#freeze               s.freeze.size
String#gsub                 s.gsub(/\d+/, "#")
String#gsub!                s.dup.gsub!(/[aeiou]/) { it.upcase }
String#include?             s.include?(key)
String#index                s.index(key)
String#inspect              text.inspect
String#length               utf.length
String#lines                text.lines
String#match?               s.match?(/\d{5}|ta\d+\z/)
String#ord                  s.ord
String#rindex               s.rindex(names[0])
String#rstrip               padded.rstrip
String#scan                 s.scan(/[a-z]+/)
String#size                 s.size
String#slice                s.slice(2..-3)
String#slice!               s.dup.slice!(2, 5)
String#split                s.split(" ")
String#start_with?          s.start_with?(names[0])
String#strip                padded.strip
String#sub                  s.sub(re, '\2\1')
String#to_i                 digits.to_i
String#to_s                 s.to_s
String#to_sym               key.to_sym
String#tr                   s.tr("a-m", "n-z")
String#tr!                  s.tr!("a-z", "b-za")
String#upcase               s.upcase
Symbol#==                   sym == :alpha
Symbol#===                  sym === :alpha
Symbol#inspect              sym.inspect
Time#getlocal               time.getlocal("-05:00")
Time#strftime               time.strftime("%Y-%m-%d %H:%M:%S %z")
Time#to_s                   time.to_s
Time#utc_offset             time.utc_offset
Time#year                   time.year
