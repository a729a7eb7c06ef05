# Finding features and loading each once.
module Runtime
  class Loader
    # What CRuby lists as loaded from the start, because it is part of core.
    BUILT_IN = %w[enumerator.so thread.rb fiber.so rational.so complex.so pathname.so ruby2_keywords.rb set.rb].freeze

    attr_reader :load_path, :features

    def initialize
      loader = self
      # RubyGems puts gems before the first folder that is marked so.
      library = Primitive.library_load_path.each { |folder| folder.instance_variable_set(:@gem_prelude_index, folder) }
      @load_path = Primitive.load_given_path + library
      @load_path.define_singleton_method(:resolve_feature_path) { |name| loader.resolve(File.path(name)) }
      @features = BUILT_IN.map { |feature| -feature }
      @loading = {}
      @real_paths = {}
    end

    # A block sees the file that the load path has, or nil, before anything is done about it.
    def require(name)
      return false if Primitive.load_is_provided(@load_path, @features, name)
      return Primitive.on_behalf_of(nil, proc { require(name) }) if Primitive.thread_ractor(Thread.current)

      name = File.path(name)
      path = Primitive.load_resolve(@load_path, name)
      if (file = Library.replaced(name, path))
        return exclusively(file) { !listed?(file) && record(file) { Library.stand_in_for(file) } }
      end

      yield path if block_given?
      return false if !path && listed?(name)
      raise not_found(name) unless path

      require_file(path)
    end

    def require_file(path) = exclusively(path) { load_once(path) }

    def load(name, wrap)
      path = Primitive.load_search(@load_path, name) || (name.start_with?("~") ? File.expand_path(name) : name)
      raise not_found(name) unless Primitive.load_readable(path)

      wrapper = Module === wrap && !(Class === wrap) ? wrap : (Module.new if wrap)
      Primitive.load_file(path, Primitive.load_real_path(path), wrapper)
      true
    end

    # The kind and path of the file that `name` stands for.
    def resolve(name)
      path = Primitive.load_resolve(@load_path, name)
      [path.end_with?(".rb") ? :rb : :so, path] if path
    end

    def provided?(name) = Primitive.load_is_provided(@load_path, @features, name)

    def loading_in?(thread, name)
      stem = File.basename(name, ".*")
      @loading.any? { |path, (_, owner)| owner == thread && path.include?(stem) } &&
        @loading[Primitive.load_resolve(@load_path, name)]&.last == thread
    end

    private

    def listed?(file) = Primitive.load_is_listed(@load_path, @features, file)

    def record(path)
      yield
      @features << -path
      true
    end

    def load_once(path)
      real = Primitive.load_real_path(path)
      return false if listed?(path) || @real_paths.key?(real) && listed?(@real_paths[real])

      record(path) do
        Toolchain.prepare if path.end_with?("/mkmf.rb")
        path.end_with?(".rb") ? Primitive.load_file(path, real, nil) : Primitive.load_extension(path)
        @real_paths[real] = path
      end
    end

    # Other threads wait for the first to finish with `path`.
    def exclusively(path)
      while (entry = @loading[path])
        if entry.last == Thread.current
          warn "loading in progress, circular require considered harmful - #{path}", uplevel: 0 if $VERBOSE
          return false
        end
        entry.first.synchronize { @loading.delete(path) if @loading[path].equal?(entry) }
      end
      lock = Thread::Mutex.new
      lock.synchronize do
        @loading[path] = [lock, Thread.current]
        yield
      ensure
        @loading.delete(path)
      end
    end

    def not_found(name) = Primitive.load_error("cannot load such file -- #{name}#{Library.advice(name)}", name)
  end
  LOADER = Loader.new

  def self.feature_provided?(name) = LOADER.loading_in?(Thread.current, name) || LOADER.provided?(name)
end

module Kernel
  def require(name) = Runtime::LOADER.require(String === name ? name : File.path(name))
  def load(name, wrap = false) = Runtime::LOADER.load(File.path(name), wrap)

  def require_relative(name)
    base = Primitive.load_caller_path or raise LoadError, "cannot infer basepath"
    Runtime::LOADER.require(File.absolute_path(name, File.dirname(base)))
  end

  module_function :require, :load, :require_relative
end
