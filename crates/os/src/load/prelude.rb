# What CRuby loads before the script: RubyGems, error_highlight, did_you_mean and syntax_suggest. Here each is loaded
# when its constant, one of its files or one of its methods is first used.
module Runtime
  module Prelude
    # The constant that must be loaded before any feature whose name begins so.
    CONSTANTS = {
      "rubygems" => :Gem, "bundler" => :Gem, "bundled_gems" => :Gem, "monitor" => :Monitor,
      "error_highlight" => :ErrorHighlight, "did_you_mean" => :DidYouMean, "syntax_suggest" => :SyntaxSuggest
    }.freeze

    # The classes whose messages they add to.
    EXPLAINED = [
      NoMethodError, NameError, KeyError, LoadError, NoMatchingPatternKeyError, TypeError, ArgumentError, SyntaxError
    ].freeze

    # The libraries define the real methods in their place.
    module Triggers
      def require(name) = Gems.require(String === name ? name : File.path(name))

      def gem(...)
        Primitive.attr! :hidden
        Gem && __send__(:gem, ...)
      end

      def corrections = DidYouMean && corrections
      def original_message = DidYouMean && original_message
    end

    def self.start(error_highlight, did_you_mean, syntax_suggest)
      @started = true
      Primitive.prelude_autoload(:Gem, "rubygems")
      Primitive.prelude_autoload(:Monitor, "monitor")
      Primitive.prelude_autoload(:MonitorMixin, "monitor")
      Primitive.prelude_autoload(:ErrorHighlight, "error_highlight") if error_highlight
      Primitive.prelude_autoload(:DidYouMean, "did_you_mean") if did_you_mean
      Primitive.prelude_autoload(:SyntaxSuggest, "syntax_suggest/core_ext") if syntax_suggest
      Kernel.alias_method(:gem_original_require, :require)
      Primitive.prelude_triggers(Kernel, Triggers, [:require, :gem], true)
      Primitive.prelude_triggers(NameError, Triggers, [:corrections, :original_message], false) if did_you_mean
      Gem if Primitive.prelude_wants_bundler
    end

    # Loads what CRuby would have had before `require name`, and tells whether there was anything.
    def self.load_before(name)
      constant = CONSTANTS[name.partition("/").first.partition(".").first] or return false
      # The later one's hint comes last in a message.
      load(:ErrorHighlight) if constant == :DidYouMean
      load(constant)
    end

    # The autoload requires a feature, which comes back here.
    def self.load(constant)
      return false unless Object.autoload?(constant) && (@entered ||= Set.new).add?(entry = [constant, Thread.current])

      begin
        !!Object.const_get(constant)
      ensure
        @entered.delete(entry)
      end
    end

    # The message of `error`, if loading the libraries that add to it has just changed that.
    def self.explain(error, options)
      return unless @started && (base = EXPLAINED.find { |candidate| Primitive.is_a(error, candidate) })

      loaded = begin
        base == SyntaxError ? load(:SyntaxSuggest) : load(:ErrorHighlight) | load(:DidYouMean)
      rescue ScriptError, StandardError
        # As in a signal handler. The error being reported matters more.
        false
      end
      base.instance_method(:detailed_message).bind_call(error, **options) if loaded
    end
  end

  def self.start_prelude(...) = Prelude.start(...)
  def self.explained_message(error, options) = Prelude.explain(error, options)
end
