# A stream opened by name.
class File < IO
  module Constants
    RDONLY = 0
    WRONLY = 1
    RDWR = 2
    CREAT = 0o100
    EXCL = 0o200
    NOCTTY = 0o400
    TRUNC = 0o1000
    APPEND = 0o2000
    NONBLOCK = 0o4000
    DSYNC = 0o10000
    SYNC = 0o4010000
    RSYNC = SYNC
    NOATIME = 0o1000000
    DIRECT = Primitive.file_open_flag("DIRECT")
    NOFOLLOW = Primitive.file_open_flag("NOFOLLOW")
    TMPFILE = Primitive.file_open_flag("TMPFILE")
    BINARY = 0
    SHARE_DELETE = 0
    LOCK_SH = 1
    LOCK_EX = 2
    LOCK_NB = 4
    LOCK_UN = 8
    NULL = "/dev/null".freeze
    FNM_NOESCAPE = 1
    FNM_PATHNAME = 2
    FNM_DOTMATCH = 4
    FNM_CASEFOLD = 8
    FNM_EXTGLOB = 16
    FNM_SYSCASE = 0
    FNM_SHORTNAME = 0
  end

  SEPARATOR = "/".freeze
  Separator = SEPARATOR
  ALT_SEPARATOR = nil
  PATH_SEPARATOR = ":".freeze

  class << self
    def split(path) = File.path(path).then { |name| [dirname(name), basename(name)] }
    def size(file) = Runtime.status_of(self, file).size
    def ftype(path) = lstat(path).ftype
    def atime(file) = Runtime.status_of(self, file).atime
    def mtime(file) = Runtime.status_of(self, file).mtime
    def ctime(file) = Runtime.status_of(self, file).ctime
    def birthtime(file) = Runtime.status_of(self, file).birthtime
    def utime(accessed, modified, *paths) = __set_times(accessed, modified, paths, true)
    def lutime(accessed, modified, *paths) = __set_times(accessed, modified, paths, false)

    private def __set_times(accessed, modified, paths, follow)
      now = Time.now
      accessed, modified = [accessed, modified].map { |time| (Time.at(time || now).to_r * 1_000_000_000).floor }
      paths.each { |path| Primitive.file_set_times(path, accessed, modified, follow) }.size
    end
  end

  def initialize(path, mode = nil, permissions = nil, **options)
    raise "reinitializing File" if Primitive.io_attached

    fd = Primitive.try_integer(path) unless String === path || permissions
    fd ? __adopt(fd, mode, options) : __open(path, mode, permissions, options)
  end

  def size = (flush; stat.size)
  def atime = stat.atime
  def mtime = stat.mtime
  def ctime = stat.ctime
  def birthtime = stat.birthtime
  def lstat = File.lstat(path)
end

module Runtime
  # The File::Stat of a stream or a path.
  def self.status_of(owner, file) = IO.try_convert(file)&.stat || owner.stat(file)
end

module Kernel
  def test(command, path, other = nil)
    letter = Integer === command ? command.chr : command[0]
    query = {
      "b" => :blockdev?, "c" => :chardev?, "d" => :directory?, "e" => :exist?, "f" => :file?, "g" => :setgid?,
      "G" => :grpowned?, "k" => :sticky?, "l" => :symlink?, "o" => :owned?, "O" => :owned?, "p" => :pipe?,
      "r" => :readable?, "R" => :readable_real?, "s" => :size?, "S" => :socket?, "u" => :setuid?, "w" => :writable?,
      "W" => :writable_real?, "x" => :executable?, "X" => :executable_real?, "z" => :zero?, "A" => :atime,
      "M" => :mtime, "C" => :ctime
    }[letter]
    return File.__send__(query, path) if query
    return File.identical?(path, other) if letter == "-"

    order = %w[< = >].index(letter) or raise ArgumentError, "unknown command '#{letter}'"
    File.exist?(path) && File.exist?(other) && (File.mtime(path) <=> File.mtime(other)) == order - 1
  end
  module_function :test
end
