# Finding features and loading each once.
module Runtime
  class Loader
    # What CRuby lists as loaded from the start, because it is part of core.
    BUILT_IN = %w[enumerator.so thread.rb fiber.so rational.so complex.so pathname.so ruby2_keywords.rb set.rb].freeze

    # Features that describe this Ruby, so that another installation's must not stand in for them.
    OWN = %w[rbconfig.rb rbconfig/sizeof.so].freeze

    attr_reader :load_path, :features

    def initialize
      loader = self
      @load_path = Primitive.load_initial_path
      @load_path.define_singleton_method(:resolve_feature_path) { |name| loader.resolve(File.path(name)) }
      @features = BUILT_IN.map { |feature| -feature }
      @loading = {}
    end

    def require(name)
      return false if provided?(name)

      return !!(Coverage.install && record("coverage.so")) if name == "coverage.so"

      own = (candidates(name) & OWN).first
      return !!record(own) if own

      kind, path = resolve(name)
      raise not_found(name) unless path || listed?(name)

      path ? exclusively(path) { load_once(kind, path) } : false
    end

    def load(name, wrap)
      path = find(name) unless explicit?(name)
      path ||= name.start_with?("~") ? File.expand_path(name) : name
      raise not_found(name) unless Primitive.load_readable(path)

      Primitive.load_file(path, Module === wrap && !(Class === wrap) ? wrap : (Module.new if wrap))
      true
    end

    # The kind and path of the file that `name` stands for.
    def resolve(name)
      candidates(name).each do |file|
        path = find(file)
        return [file.end_with?(".rb") ? :rb : :so, path] if path
      end
      nil
    end

    def provided?(name)
      source, library = candidates(name)
      listed?(source) || (!!library && listed?(library) && !find(source))
    end

    def loading_in?(thread, name) = !@loading.empty? && @loading[resolve(name)&.last]&.last == thread

    private

    def candidates(name) = name.end_with?(".rb", ".so") ? [name] : ["#{name}.rb", "#{name}.so"]
    def explicit?(name) = name.start_with?("/", "./", "../", "~")

    def find(file)
      return Primitive.load_search(folders, file) unless explicit?(file)

      path = File.expand_path(file)
      path if Primitive.load_readable(path)
    end

    def listed?(file)
      namesakes = index[File.basename(file)] or return false
      return true if namesakes.include?(file)

      explicit?(file) ? namesakes.include?(File.expand_path(file)) : Primitive.load_is_among(folders, file, namesakes)
    end

    def loaded?(path) = !!index[File.basename(path)]&.include?(path)

    # The real path of each entry of the load path. Only absolute names mean the same every time.
    def folders
      return @folders if @searched == @load_path

      @searched = @load_path.all? { |entry| String === entry && entry.start_with?("/") } && @load_path.map { |entry| -entry }
      @real_folders ||= {}
      @folders = @load_path.map do |entry|
        folder = File.expand_path(entry)
        @real_folders[folder] ||= (File.realpath(folder) if File.directory?(folder)) or folder
      end
    end

    # The loaded features by the last part of their names. Programs may change the array at any time.
    def index
      return @index if @indexed == @features

      @indexed = @features.map { |feature| -File.path(feature) }
      @index = @indexed.group_by { |feature| File.basename(feature) }
    end

    def record(path)
      (index[File.basename(path)] ||= []) << (path = -path)
      @indexed << path
      @features << path
    end

    def load_once(kind, path)
      @real_paths ||= {}
      real = File.realpath(path)
      return false if loaded?(path) || loaded?(@real_paths.fetch(real, path))

      kind == :rb ? Primitive.load_file(path, nil) : Primitive.load_extension(path)
      @real_paths[real] = path
      record(path)
      true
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

    def not_found(name) = Primitive.load_error("cannot load such file -- #{name}", name)
  end
  LOADER = Loader.new

  def self.feature_provided?(name) = LOADER.loading_in?(Thread.current, name) || LOADER.provided?(name)
end

module Kernel
  def require(name) = Runtime::LOADER.require(File.path(name))
  def load(name, wrap = false) = Runtime::LOADER.load(File.path(name), wrap)

  def require_relative(name)
    base = Primitive.load_caller_path or raise LoadError, "cannot infer basepath"
    Runtime::LOADER.require(File.absolute_path(name, File.dirname(base)))
  end

  module_function :require, :load, :require_relative
end
