# The `coverage` extension: its states, and the shape of its results.
module Runtime
  module Coverage
    MODES = %i[lines oneshot_lines branches methods eval].freeze

    def self.install = Object.const_set(:Coverage, Module.new).extend(self)

    def supported?(mode)
      raise TypeError, "wrong argument type #{mode.class} (expected Symbol)" unless Symbol === mode

      MODES.include?(mode)
    end

    def setup(options = (bare = true; :all))
      raise "coverage measurement is already setup" if @state

      options = { lines: true, branches: !bare, methods: !bare, eval: !bare } if Primitive.identical(options, :all)
      chosen = Hash.try_convert(options) or raise TypeError, "no implicit conversion of #{options.class} into Hash"
      raise "cannot enable lines and oneshot_lines simultaneously" if chosen[:lines] && chosen[:oneshot_lines]

      @modes = (MODES - [:eval]).select { chosen[it] }
      @bare, @reported, @state = bare, {}, :suspended
      Primitive.coverage_set_up(chosen[:lines] || chosen[:oneshot_lines], chosen[:branches], chosen[:methods], chosen[:eval])
      nil
    end

    def resume
      raise "coverage measurement is not set up yet" unless @state
      raise "coverage measurement is already running" if running?

      @state = :running
      Primitive.coverage_run(true)
    end

    def suspend
      raise "coverage measurement is not running" unless running?

      @state = :suspended
      Primitive.coverage_run(false)
    end

    def start(*options)
      setup(*options)
      resume
    end

    def running? = @state == :running
    def state = @state || :idle

    def peek_result
      raise "coverage measurement is not enabled" unless @state

      methods = __methods_by_place if @modes.include?(:methods)
      __files.to_h do |path, (last_line, counters)|
        by_kind = counters.group_by(&:first)
        result = @modes.to_h do |mode|
          [mode, case mode
                 when :lines then __lines(last_line, by_kind.fetch(:line, []))
                 when :oneshot_lines then by_kind.fetch(:line, []).filter_map { |_, count, line| line if count > 0 }.uniq - @reported.fetch(path, [])
                 when :branches then __branches(by_kind.fetch(:branch, []))
                 else __methods(methods, path, by_kind.fetch(:method, []))
                 end]
        end
        [path, @bare ? result[:lines] : result]
      end.freeze
    end

    def result(options = { stop: true, clear: true })
      result = peek_result
      warn "stop implies clear", uplevel: 0 if options[:stop] && !options[:clear]
      if options[:stop]
        @state = nil
        Primitive.coverage_end
      elsif options[:clear]
        result.each { |path, modes| (@reported[path] ||= []).concat(modes[:oneshot_lines]) } if @modes.include?(:oneshot_lines)
        Primitive.coverage_clear
      end
      result
    end

    private

    # Loading a file again starts it afresh, while evaluated source adds to the file that it names.
    def __files
      Primitive.coverage_sources.each_with_object({}) do |(path, last_line, evaluated, counters), files|
        known = files[path] if evaluated
        files[path] = known ? [[known[0], last_line].max, known[1].concat(counters)] : [last_line, counters]
      end
    end

    def __lines(last_line, counters)
      counters.each_with_object(Array.new([last_line, 0].max)) { |(_, count, line), lines| lines[line - 1] = count + (lines[line - 1] || 0) if line > 0 }
    end

    # An `ensure` clause is compiled more than once, so a way may have several counters.
    def __branches(counters)
      id = -1
      counters.group_by { it[2] }.to_h do |(keyword, *extent), ways|
        ways = ways.rotate if keyword == :case && ways.first[3].first == :else
        key = [keyword, id += 1, *extent]
        [key, ways.group_by(&:last).to_h { |(way, *own), same| [[way, id += 1, *own], same.sum { it[1] }] }]
      end
    end

    def __methods(methods, path, counters)
      counters.each_with_object({}) do |(_, count, (_, line, *rest)), result|
        method = methods[[path, line]]&.shift
        result[[method.owner, method.name, line, *rest]] = count if method
      end
    end

    def __methods_by_place
      Runtime.all_methods.select { it.name == it.original_name }.group_by { it.source_location&.first(2) }
    end
  end
end
