# A file name as a value. The standard library adds to this class, and expects `@path` in it.
class Pathname
  VERSION = "0.4.0"
  SEPARATOR_PAT = %r{/}

  class << self
    def getwd = new(Dir.getwd)
    alias pwd getwd

    def glob(*arguments, **options, &block)
      found = Dir.glob(*arguments, **options).map { |name| new(name) }
      block ? (found.each(&block); nil) : found
    end
  end

  def initialize(name)
    name = Primitive.try_string(name.respond_to?(:to_path) ? name.to_path : name)
    raise TypeError, "Pathname.new requires a String, #to_path or #to_str" unless name
    raise ArgumentError, "pathname contains null byte" if name.include?("\0")

    instance_variable_set(:@path, name.dup)
  end

  def to_s = path.dup
  alias to_path to_s
  def inspect = "#<Pathname:#{path}>"
  def hash = path.hash
  def ==(other) = Pathname === other && path == other.path
  alias === ==
  alias eql? ==
  def <=>(other) = (path.tr("/", "\0") <=> other.path.tr("/", "\0") if Pathname === other)

  def freeze
    path.freeze
    super
  end

  def absolute? = path.start_with?("/")
  def relative? = !absolute?
  def root? = absolute? && __parts.empty?
  def basename(...) = __like(File.basename(path, ...))
  def dirname = __like(File.dirname(path))
  def split = [dirname, basename]
  def parent = self + ".."
  def expand_path(...) = __like(File.expand_path(path, ...))
  def sub(...) = __like(path.sub(...))
  def sub_ext(extension) = __like(path.delete_suffix(File.extname(path)) + extension)

  def fnmatch(pattern, ...)
    Primitive.attr! arity: -2
    File.fnmatch(pattern, path, ...)
  end

  def fnmatch?(pattern, ...)
    Primitive.attr! arity: -2
    File.fnmatch?(pattern, path, ...)
  end

  def +(other) = Pathname.new(plus(path, (Pathname === other ? other : Pathname.new(other)).path))
  alias / +

  def join(*names) = names.empty? ? self : self + names.map { |name| Pathname(name) }.reverse.inject { |right, left| left + right }

  def cleanpath(keep_links = false) = keep_links ? cleanpath_conservative : cleanpath_aggressive

  def relative_path_from(base)
    target, base = cleanpath, Pathname(base).cleanpath
    if target.absolute? != base.absolute?
      raise ArgumentError, "different prefix: #{(absolute? ? "/" : "").inspect} and #{base.to_s.inspect}"
    end

    down, up = [target, base].map { |each| each.each_filename.to_a - ["."] }
    down.shift && up.shift while down.any? && down.first == up.first
    raise ArgumentError, "base_directory has ..: #{base.to_s.inspect}" if up.include?("..")

    Pathname.new((down + up).empty? ? "." : File.join(*[".."] * up.size, *down))
  end

  def each_filename(&) = block_given? ? (__parts.each(&); nil) : enum_for(:each_filename)
  def descend(&) = block_given? ? (ascend.reverse_each(&); nil) : enum_for(:descend)

  def ascend
    return enum_for(:ascend) unless block_given?

    yield self
    name = path
    yield __like(name = File.dirname(name)) while name.match?(%r{/[^/]})
  end

  def atime = File.atime(path)
  def birthtime = File.birthtime(path)
  def blockdev? = File.blockdev?(path)
  def chardev? = File.chardev?(path)
  def ctime = File.ctime(path)
  def directory? = File.directory?(path)
  def executable? = File.executable?(path)
  def executable_real? = File.executable_real?(path)
  def exist? = File.exist?(path)
  def extname = File.extname(path)
  def file? = File.file?(path)
  def ftype = File.ftype(path)
  def grpowned? = File.grpowned?(path)
  def lstat = File.lstat(path)
  def mtime = File.mtime(path)
  def owned? = File.owned?(path)
  def pipe? = File.pipe?(path)
  def readable? = File.readable?(path)
  def readable_real? = File.readable_real?(path)
  def setgid? = File.setgid?(path)
  def setuid? = File.setuid?(path)
  def size = File.size(path)
  def size? = File.size?(path)
  def socket? = File.socket?(path)
  def stat = File.stat(path)
  def sticky? = File.sticky?(path)
  def symlink? = File.symlink?(path)
  def world_readable? = File.world_readable?(path)
  def world_writable? = File.world_writable?(path)
  def writable? = File.writable?(path)
  def writable_real? = File.writable_real?(path)
  def zero? = File.zero?(path)
  def binread(...) = File.binread(path, ...)
  def binwrite(...) = File.binwrite(path, ...)
  def open(...) = File.open(path, ...)
  def read(...) = File.read(path, ...)
  def readlines(...) = File.readlines(path, ...)
  def sysopen(...) = File.sysopen(path, ...)
  def write(...) = File.write(path, ...)
  def each_line(...) = File.foreach(path, ...)
  def readlink = __like(File.readlink(path))
  def realpath(...) = __like(File.realpath(path, ...))
  def realdirpath(...) = __like(File.realdirpath(path, ...))
  def empty? = directory? ? Dir.empty?(path) : File.empty?(path)
  def mountpoint? = exist? && [lstat, parent.lstat].then { |own, outer| own.dev != outer.dev || own.ino == outer.ino }

  def chmod(mode) = File.chmod(mode, path)
  def lchmod(mode) = File.lchmod(mode, path)
  def chown(owner, group) = File.chown(owner, group, path)
  def lchown(owner, group) = File.lchown(owner, group, path)
  def utime(accessed, modified) = File.utime(accessed, modified, path)
  def lutime(accessed, modified) = File.lutime(accessed, modified, path)
  def truncate(size) = File.truncate(path, size)
  def rename(name) = File.rename(path, name)
  def make_link(target) = File.link(target, path)
  def make_symlink(target) = File.symlink(target, path)
  def mkdir(...) = Dir.mkdir(path, ...)
  def rmdir = Dir.rmdir(path)
  def unlink = lstat.directory? ? Dir.unlink(path) : File.unlink(path)
  alias delete unlink

  def mkpath(mode: nil)
    descend do |folder|
      next if folder.directory?

      folder.mkdir(*mode)
      folder.chmod(mode) if mode
    rescue Errno::EEXIST
      raise unless folder.directory?
    end
    self
  end

  def opendir(&) = Dir.open(path, &)
  def entries = Dir.entries(path).map { |name| __like(name) }
  def each_entry(&) = block_given? ? (entries.each(&); nil) : enum_for(:each_entry)
  def children(joined = true) = Dir.children(path).map { |name| __like(joined && path != "." ? File.join(path, name) : name) }
  def each_child(joined = true, &) = children(joined).each(&)

  def glob(pattern, flags = 0, &block)
    found = Dir.glob(pattern, flags, base: path).map { |name| self + name }
    block ? (found.each(&block); nil) : found
  end

  protected

  def path = instance_variable_get(:@path)

  private

  # Libraries that extend Pathname call these by name.
  def same_paths?(one, other) = one == other
  def has_trailing_separator?(name) = name.match?(%r{[^/]/+\z})
  def add_trailing_separator(name) = name.end_with?("/") ? name : "#{name}/"
  def del_trailing_separator(name) = name.sub(%r{(?<=[^/])/+\z|(?<=\A/)/+\z}, "")
  def chop_basename(name) = name.match(%r{([^/]+)/*\z})&.then { [it.pre_match, it[1]] }
  def split_names(name) = [name[%r{\A/*}], name.split("/").reject(&:empty?)]
  def prepend_prefix(prefix, relative) = relative.empty? ? File.dirname(prefix) : "#{"/" if %r{/}.match?(prefix)}#{relative}"
  def cleanpath_aggressive = __cleaned(false)
  def cleanpath_conservative = __cleaned(true)

  # Joins two names. The dots that begin `right` use up the last parts of `left`.
  def plus(left, right)
    return right if right.start_with?("/")

    left = del_trailing_separator(left)
    while (step = right[%r{\A\.\.?(?:/+|\z)}]) || File.basename(left) == "." && left != "."
      if File.basename(left) == "." && left != "." then left = File.dirname(left)
      elsif !step.start_with?("..") then right = right.delete_prefix(step)
      elsif ["", ".", ".."].include?(File.basename(left)) then break
      else left, right = File.dirname(left), right.delete_prefix(step)
      end
    end
    right.empty? ? (left.empty? ? "." : left) : left.empty? || left == "." ? right : File.join(left, right)
  end

  # With `keep_links`, `..` stays wherever the part before it could be a symbolic link.
  def __cleaned(keep_links)
    kept = __parts.each_with_object([]) do |part, parts|
      next if part == "." || (part == ".." && absolute? && parts.empty?)

      part == ".." && !keep_links && parts.any? && parts.last != ".." ? parts.pop : parts << part
    end
    if keep_links && kept.any? && kept.last != ".."
      kept << "." if __parts.last == "."
      kept << "" if path.end_with?("/") && kept.last != "."
    end
    __like(absolute? ? "/#{kept.join("/")}" : kept.empty? ? "." : kept.join("/"))
  end

  def __like(name) = self.class.new(name)
  def __parts = split_names(path)[1]
end

module Kernel
  def Pathname(name) = Pathname === name ? name : Pathname.new(name)
  module_function :Pathname
end
