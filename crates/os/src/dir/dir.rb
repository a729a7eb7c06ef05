# Folders: reading one, and finding files by pattern.
class Dir
  include Enumerable

  class << self
    def open(name, encoding: nil)
      Primitive.attr! arity: -2
      dir = Primitive.dir_open(name, encoding)
      return dir unless block_given?

      begin
        yield dir
      ensure
        dir.close
      end
    end

    def for_fd(fd) = Primitive.dir_for_fd(fd)
    def entries(name, encoding: nil) = Dir.open(name, encoding:, &:to_a)
    def children(name, encoding: nil) = Dir.open(name, encoding:, &:children)

    def foreach(name, encoding: nil, &block)
      return enum_for(:foreach, name, encoding:) unless block

      Dir.open(name, encoding:) { |dir| dir.each(&block) }
      nil
    end

    def each_child(name, encoding: nil, &block)
      return enum_for(:each_child, name, encoding:) unless block

      Dir.open(name, encoding:) { |dir| dir.each_child(&block) }
      nil
    end

    def empty?(name)
      File.stat(name).directory? && Dir.open(name) { |dir| dir.each_child { return false } && true }
    end

    def glob(patterns, positional_flags = 0, flags: positional_flags, base: nil, sort: true, &block)
      Primitive.attr! arity: -2
      Runtime.check_boolean(sort, "sort")
      base = Dir === base ? base.path : base
      found = (Primitive.try_array(patterns) || [patterns]).flat_map do |pattern|
        if String === patterns && pattern.encoding.ascii_compatible? && pattern.include?("\0")
          raise ArgumentError, "nul-separated glob pattern is deprecated"
        end

        Primitive.dir_glob(pattern, flags, base.nil? ? "" : base)
      end
      block ? (found.each(&block); nil) : found
    end

    def [](*patterns, base: nil, sort: true) = glob(patterns.size == 1 ? patterns[0] : patterns, base:, sort:)

    def chdir(name = ENV["HOME"] || ENV["LOGDIR"] || raise(ArgumentError, "HOME/LOGDIR not set"))
      name = File.path(name)
      return Primitive.dir_change(name) unless block_given?

      __visiting(name) { yield name }
    end

    def fchdir(fd)
      fd = Primitive.to_int(fd)
      block_given? ? __visiting(fd) { yield } : Primitive.dir_change(fd)
    end

    private

    def __visiting(place)
      # A descriptor finds its way back even if the folder is removed or renamed.
      origin = Dir.new(".") if Integer === place
      before = origin ? origin.fileno : pwd
      Primitive.dir_change(place)
      begin
        yield
      ensure
        Primitive.dir_change(before)
      end
    ensure
      origin&.close
    end
  end

  def initialize(name, encoding: nil)
    Primitive.attr! arity: -2
    Primitive.dir_initialize(name, encoding)
  end

  def each
    return enum_for(:each) unless block_given?

    rewind
    while (name = Primitive.dir_read)
      yield name
    end
    self
  end

  def read = Primitive.dir_read

  def each_child
    return enum_for(:each_child) unless block_given?

    each { |name| yield name unless name.b == "." || name.b == ".." }
  end

  def children = each_child.to_a
  def chdir(&) = Dir.fchdir(fileno, &)
  def inspect = "#<#{self.class}:#{path}>"

  def pos=(position)
    seek(position)
    position
  end
end
