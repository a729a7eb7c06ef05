# A splat of any size reaches every kind of callee, on every kind of stack. (no-gc-stress)
BIG = Array.new(1_380_888, 1).freeze

class Parent
  def inherited_count(*args) = args.size
end

class Target < Parent
  attr_accessor :field
  def initialize(*args) = @field = args.size
  def plain(*args) = args.size
  def one(arg) = arg
  def keywords(*args, key: 0, **rest) = [args.size, key, rest]
  def forwards(...) = plain(...)
  def inherited_count(*) = super
  def yields = yield(*BIG)
  ruby2_keywords def delegates(*args) = keywords(*args)
  define_method(:from_block) { |*args| args.size }
  def method_missing(name, *args) = [name, args.size]
end

Pair = Struct.new(:left)
target = Target.new

CALLS = {
  native: -> { Hash[*BIG] },
  native_on_self: -> { [].push(*BIG).size },
  puts: -> { File.open(File::NULL, "w") { it.puts(*BIG) } },
  plain: -> { target.plain(*BIG) },
  around: -> { target.plain(0, *BIG, 0, *BIG) },
  keywords: -> { target.keywords(*BIG, key: 1, other: 2) },
  empty_keywords: -> { target.plain(*BIG, **{}) },
  ruby2_keywords: -> { target.delegates(*BIG, key: 3) },
  forwarding: -> { target.forwards(*BIG) },
  super: -> { target.inherited_count(*BIG) },
  new: -> { Target.new(*BIG).field },
  define_method: -> { target.from_block(*BIG) },
  send: -> { target.send(:plain, *BIG) },
  name_inside_splat: -> { target.public_send(*[:plain, *BIG]) },
  symbol_proc: -> { :plain.to_proc.call(target, *BIG) },
  method_object: -> { target.method(:plain).call(*BIG) },
  method_missing: -> { target.absent(*BIG) },
  yield: -> { target.yields { |first, *rest| [first, rest.size] } },
  lambda: -> { ->(*args) { args.size }.call(*BIG) },
  instance_exec: -> { target.instance_exec(*BIG) { |*args| args.size } },
  no_arguments: -> { object_id(*BIG) },
  one_argument: -> { target.one(*BIG) },
  attr_reader: -> { target.field(*BIG) },
  attr_writer: -> { target.send(:field=, *BIG) },
  struct_reader: -> { Pair.new.left(*BIG) },
  struct_writer: -> { Pair.new.send(:left=, *BIG) },
}

def outcome(call)
  call.call.inspect
rescue ArgumentError => e
  "ArgumentError: #{e.message}"
end

CALLS.each do |name, call|
  results = [outcome(call), Thread.new { outcome(call) }.value, Fiber.new { outcome(call) }.resume]
  puts "#{name}: #{results.uniq.join(' | ')}"
end
