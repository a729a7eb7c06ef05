# Writes a random, terminating program that strains the JIT: arithmetic at the edges, blocks and
# non-local exits, objects that may or may not escape, changing shapes, keywords, exceptions, fibers,
# bindings, and redefinition in hot code.
class Generator
  LOCALS = %w[a b c d].freeze
  INTEGERS = [0, 1, 2, 3, 7, -1, -5, 255, 2**31, 2**53 + 1, 2**62 - 1, -(2**62)].freeze
  FLOATS = %w[0.0 -0.0 0.5 1.5 -2.25 1e30 1e300 1e-300 Float::NAN].freeze
  METHOD_COUNTS = [1, 1, 2].freeze

  PRELUDE = <<~'RUBY'
    class Point
      attr_accessor :x, :y, :z
      def initialize(x, y) = (@x, @y = x, y)
      def +(other) = Point.new(x + other.x, y)
      def sum = x + y
      def inspect = "Point(#{[x, y, z].inspect})"
    end
    class Other < Point
      def sum = super - 1
    end
    def twice(x) = [yield(x), yield(x + 1)].last
    def pairs(x) = yield([x, 2])
    def guarded
      yield
    ensure
      $trace += 1
    end
    def keep(&block) = ($kept = block; 1)
    def peek(name, &block) = block.binding.local_variable_get(name)
    def poke(name, value, &block) = block.binding.local_variable_set(name, value)
    def options(x, y = 3, *rest, k: 5, m: x) = x + y + rest.size + k - m
    def hook(x) = x + 1
    def tame(x) = x.is_a?(Integer) && x.abs > 2**70 ? x % 1009 : x
    class Cell
      def initialize(x) = (@first = 0 if x == 1; @x = x)
      def get = @x
      def put(x) = (@last = @x if x == 2; @x = x)
      def step(by = 1, extra: 0) = yield(@x + by + extra)
    end
    CELLS = Array.new(12) { |index| Class.new(Cell) { define_method(:get) { super() + index } if index.odd? } }
    Pair = Struct.new(:x, :y)
    Box = Data.define(:x, :y)
    class Failure < StandardError; end
    def collect(x = 0, k: 1, **others) = x + k + others.size
    def relay(...) = options(...)
    def loose(x, table = {}) = table.fetch(:k, x)
    def risky(x) = x == 2 || x == 7 ? raise(Failure, x.to_s) : x
    alias scope binding
    $trace = 0
    $kept = nil
    @field = 1
  RUBY

  def initialize(seed)
    @random = Random.new(seed)
    @names = 0
  end

  def program
    methods = Array.new(pick(METHOD_COUNTS)) { |index| method_source(index) }
    <<~RUBY
      #{PRELUDE}
      #{methods.join}
      inputs = [#{Array.new(6) { literal }.join(", ")}]
      60.times do |round|
        def hook(x) = x - 1 if round == 45
        x, y = round < 25 ? [round, 2] : [inputs[round % 6], inputs[round % 5]]
        [#{Array.new(methods.size) { ":m#{it}" }.join(", ")}].each do |name|
          p [send(name, x, y, round), $trace, @field]
        rescue Failure, FrozenError, ZeroDivisionError, FloatDomainError, NoMethodError, TypeError, RangeError, ArgumentError, LocalJumpError => error
          p error.class
        end
      end
    RUBY
  end

  private

  def pick(list) = list[@random.rand(list.size)]
  def one_of(*makers) = pick(makers).call
  def fresh = "t#{@names += 1}"
  def literal = @random.rand(4).zero? ? pick(FLOATS) : pick(INTEGERS).to_s
  def rare = "round == #{20 + @random.rand(40)}"

  def method_source(index)
    @callable = index
    @visible = LOCALS.dup
    @in_loop = false
    <<~RUBY
      def m#{index}(a, b, round)
        c = #{literal}
        d = 1
        o = Point.new(a, b)
        l = [a, b, 3]
        h = { k: a, m: 1 }
        s = +""
        e = CELLS[round % #{pick([1, 3, 12])}].new(b)
        #{statements(3)}
        [a, b, c, d, o, l, h, s, e.get]
      end
    RUBY
  end

  def statements(depth) = Array.new(1 + @random.rand(3)) { statement(depth) }.join("\n")

  # A loop body or a block, in which `names` are visible too.
  def inside(depth, *names, loops: true)
    saved = [@visible, @in_loop]
    @visible, @in_loop = @visible + names, loops
    "#{statements(depth - 1)}\n#{expression(1)}"
  ensure
    @visible, @in_loop = saved
  end

  def statement(depth)
    return simple_statement if depth.zero? || @random.rand(3).zero?

    t, u, target = fresh, fresh, pick(LOCALS)
    one_of(
      -> { "if #{condition}\n#{statements(depth - 1)}\nelse\n#{statements(depth - 1)}\nend" },
      -> { "#{t} = 0\nwhile (#{t} += 1) < 5\n#{inside(depth)}\nend" },
      -> { "#{t} = 0\nwhile (#{t} += 1) < 5\n#{u} = #{expression(1)}\n#{inside(depth, u)}\nend" },
      -> { "3.times do |#{t}|\n#{inside(depth, t)}\nend" },
      -> { "[a, 2, b].each do |#{t}|\n#{inside(depth, t)}\nend" },
      -> { "(1..3).each do |#{t}|\n#{inside(depth, t)}\nend" },
      -> { "#{target} = twice(#{expression(1)}) do |#{t}|\n#{inside(depth, t)}\nend" },
      -> { "#{target} = pairs(#{expression(1)}) do |#{t}, #{u}|\n#{inside(depth, t, u)}\nend" },
      -> { "guarded do\n#{inside(depth)}\nend" },
      -> { "#{u} = ->(#{t}) do\n#{inside(depth, t, loops: false)}\nend\n#{target} = #{u}.call(#{expression(1)})\n$kept = #{u} if #{rare}" },
      -> { "begin\n#{statements(depth - 1)}\nrescue ZeroDivisionError\n#{target} = 4\nensure\n$trace += 1\nend" },
      -> { "begin\n#{target} = risky(#{expression(1)})\n#{statements(depth - 1)}\nrescue Failure => #{t}\ns << #{t}.message\n#{simple_statement}\nend" },
      -> { "#{t} = 0\nbegin\nrisky(#{t} += 1)\nrisky(#{t} + 1)\n#{statements(depth - 1)}\nrescue Failure\nretry if #{t} < 3\nend" },
      -> { "#{target} = catch(:#{t}) do\nthrow :#{t}, 3 if #{condition}\n#{inside(depth)}\nend" },
      -> { "#{u} = Fiber.new do |#{t}|\n#{target} = Fiber.yield(#{t})\n#{expression(1)}\nend\nd = #{u}.resume(a)\nc = tame(#{u}.resume(2))" },
      -> { "h.dup.each do |#{u}, #{t}|\n#{inside(depth, t)}\nend" },
      -> { "#{target} = e.step(#{pick(["", "2", "extra: 1"])}) do |#{t}|\n#{inside(depth, t)}\nend" },
      -> { "case #{pick(["h", "l", "Box.new(a, b)", "Pair.new(c, 1)"])}\nin { k: Integer => #{t} } then c = #{t}\nin { x: Float => #{t} } then d = #{t}\nin [#{t}, 1] then b = #{t}\nelse #{simple_statement}\nend" },
      -> { "case #{expression(1)}\nwhen 0, 1 then #{simple_statement}\nwhen 2 then #{simple_statement}\nwhen 7 then c = 1\nelse #{simple_statement}\nend" }
    )
  end

  def simple_statement
    target = pick(LOCALS)
    one_of(
      *[-> { "#{target} = tame(#{expression(3)})" }] * 4,
      -> { "#{target} += #{pick(%w[1 0.5 2])}" },
      -> { "#{target}, #{pick(LOCALS)} = #{pick([-> { "l" }, -> { "#{expression(1)}, #{expression(1)}" }]).call}" },
      -> { "o = #{pick(%w[Point Point Other])}.new(tame(#{expression(1)}), #{pick(@visible)})" },
      -> { "o += Point.new(1, 2)" },
      -> { "o.#{pick(%w[x y z])} = tame(#{expression(1)})" },
      -> { "l[#{pick(%w[0 1 2 -1])}] = tame(#{expression(1)})" },
      -> { "l = [#{pick(@visible)}, d, 1]" },
      -> { "l << #{pick(@visible)} if l.size < 6" },
      -> { "h[:#{pick(%w[k m n])}] = tame(#{expression(1)})" },
      -> { "h = #{pick(["{ k: #{pick(@visible)} }", "{ m: 2, k: d }", "{ **h, m: 1 }", "h.merge(k: 2)"])}" },
      -> { "#{pick(%w[h.delete(:m) h.freeze e.freeze l.freeze e.extend(Comparable)])} if #{rare}" },
      -> { "e.put(tame(#{expression(1)}))" },
      -> { "s << \"\#{#{pick(@visible)}}#{pick(["", ":", "é"])}\" if s.size < 40" },
      -> { "@field = tame(#{expression(1)})" },
      -> { "keep { #{target} } if #{rare}" },
      -> { "poke(:#{target}, #{literal}) {} if #{rare}" },
      -> { "#{target} = peek(:#{pick(@visible)}) {} if #{rare}" },
      -> { "scope.local_variable_set(:#{target}, 9) if #{rare}" },
      -> { "#{@in_loop ? pick(%w[break next]) : "return"} #{pick(@visible)} if #{condition}" },
      -> { "return #{pick(@visible)} if #{rare}" }
    )
  end

  def condition
    one_of(
      *[-> { "#{expression(1)} #{pick(%w[< <= > >= == !=])} #{expression(1)}" }] * 3,
      -> { "#{pick(@visible)}.#{pick(%w[zero? positive? nil? is_a?(Float) is_a?(Integer) is_a?(Comparable)])}" },
      -> { pick(["h.key?(:m)", "s.empty?", "s == \"1\"", "l.frozen?", "defined?(@late)", "e.respond_to?(:put)"]) },
      -> { "#{pick(["l", "[o.x, h[:k]]", "[#{pick(@visible)}]"])}.include?(#{pick(@visible)})" },
      -> { "!(#{condition}) #{pick(%w[&& ||])} round.odd?" },
      -> { rare }
    )
  end

  def expression(depth)
    return @random.rand(4).zero? ? "(#{literal})" : pick(@visible) if depth.zero?

    left, right = expression(depth - 1), expression(@random.rand(depth))
    one_of(
      *[-> { "(#{left} #{pick(%w[+ + - - * / %])} #{right})" }] * 4,
      -> { "(#{left}.to_i #{pick(%w[& | ^])} #{right}.to_i)" },
      -> { "(#{left}.to_i #{pick(%w[<< >>])} #{pick(["1", "8", "61", "(round % 70)"])})" },
      -> { "#{left}.#{pick(%w[abs to_f floor -@ itself])}" },
      -> { "(#{left} <=> #{right}).to_i" },
      -> { pick(%w[o.x o.sum l[0] l[1] l.last l.size @field]) },
      -> { "(#{condition} ? #{left} : #{right})" },
      -> { "options(#{left}#{pick(["", ", 1", ", 1, 2", ", k: 2", ", m: 1, k: 2", ", *l"])})" },
      -> { pick(["e.get", "h[:k]", "h.fetch(:n) { #{left} }", "h.size", "s.size", "Pair.new(#{left}, 1).x", "Box.new(x: 1, y: #{left}).y"]) },
      -> { "#{pick(%w[collect relay loose options])}(#{pick(["#{left}, **h", "#{left}, k: 2", "*l.first(1)", "1, n: #{left}", "#{left}, **{}"])})" },
      -> { pick(["(risky(#{left}) rescue 5)", "[#{left}, #{right}].max", "l.sum", "l.each_with_index.to_a.last.last"]) },
      -> { pick(["hook(#{left})", "send(:hook, #{left})", "[#{left}, 1].map { it + 1 }.first", "[#{left}].map(&:abs).last"]) },
      -> { @callable.zero? || @visible.size > LOCALS.size || @in_loop ? left : "[*m#{@random.rand(@callable)}(#{left}, 1, round)].first" }
    )
  end
end
