# What a file's status says, and the short ways to ask.
class File
  class << self
    def pipe?(file) = FileTest.pipe?(file)
    def chardev?(file) = FileTest.chardev?(file)
    def blockdev?(file) = FileTest.blockdev?(file)
    def socket?(file) = FileTest.socket?(file)
    def setuid?(file) = FileTest.setuid?(file)
    def setgid?(file) = FileTest.setgid?(file)
    def sticky?(file) = FileTest.sticky?(file)
    def owned?(file) = FileTest.owned?(file)
    def grpowned?(file) = FileTest.grpowned?(file)
    def zero?(file) = FileTest.zero?(file)
    def size?(file) = FileTest.size?(file)
    def world_readable?(file) = FileTest.world_readable?(file)
    def world_writable?(file) = FileTest.world_writable?(file)
    def readable?(file) = FileTest.readable?(file)
    def readable_real?(file) = FileTest.readable_real?(file)
    def writable?(file) = FileTest.writable?(file)
    def writable_real?(file) = FileTest.writable_real?(file)
    def executable?(file) = FileTest.executable?(file)
    def executable_real?(file) = FileTest.executable_real?(file)
    alias empty? zero?
    def identical?(file, other) = FileTest.identical?(file, other)
  end

  class Stat
    include Comparable

    def pipe? = mode >> 12 == 1
    def chardev? = mode >> 12 == 2
    def directory? = mode >> 12 == 4
    def blockdev? = mode >> 12 == 6
    def file? = mode >> 12 == 8
    def symlink? = mode >> 12 == 10
    def socket? = mode >> 12 == 12
    def setuid? = mode & 0o4000 != 0
    def setgid? = mode & 0o2000 != 0
    def sticky? = mode & 0o1000 != 0
    def readable? = Primitive.stat_grants(4, false)
    def readable_real? = Primitive.stat_grants(4, true)
    def writable? = Primitive.stat_grants(2, false)
    def writable_real? = Primitive.stat_grants(2, true)
    def executable? = Primitive.stat_grants(1, false)
    def executable_real? = Primitive.stat_grants(1, true)
    def world_readable? = (mode & 0o777 if mode & 4 != 0)
    def world_writable? = (mode & 0o777 if mode & 2 != 0)
    def owned? = uid == Process.euid
    def zero? = size == 0
    def size? = size.nonzero?

    def atime = __time(:atime)
    def mtime = __time(:mtime)
    def ctime = __time(:ctime)
    def birthtime = __time(:birthtime)
    def <=>(other) = (mtime <=> other.mtime if Stat === other)

    def inspect
      return "#<#{self.class}: uninitialized>" unless Primitive.stat_is_initialized

      fields = %i[dev ino mode nlink uid gid rdev size blksize blocks atime mtime ctime].map do |name|
        value = __send__(name)
        "#{name}=#{name == :mode ? "0#{value.to_s(8)}" : name.end_with?("dev") ? "0x#{value.to_s(16)}" : value.inspect}"
      end
      "#<#{self.class} #{fields.join(", ")}>"
    end

    private def __time(which) = Time.at(*Primitive.stat_time(which), :nsec)
  end
end

module FileTest
  module_function

  def pipe?(file) = !!Primitive.stat_of(file)&.pipe?
  def chardev?(file) = !!Primitive.stat_of(file)&.chardev?
  def blockdev?(file) = !!Primitive.stat_of(file)&.blockdev?
  def socket?(file) = !!Primitive.stat_of(file)&.socket?
  def setuid?(file) = !!Primitive.stat_of(file)&.setuid?
  def setgid?(file) = !!Primitive.stat_of(file)&.setgid?
  def sticky?(file) = !!Primitive.stat_of(file)&.sticky?
  def owned?(file) = !!Primitive.stat_of(file)&.owned?
  def grpowned?(file) = !!Primitive.stat_of(file)&.grpowned?
  def zero?(file) = !!Primitive.stat_of(file)&.zero?
  def size?(file) = Primitive.stat_of(file)&.size?
  def world_readable?(file) = Primitive.stat_of(file)&.world_readable?
  def world_writable?(file) = Primitive.stat_of(file)&.world_writable?
  def readable?(path) = Primitive.file_grants(path, 4, false)
  def readable_real?(path) = Primitive.file_grants(path, 4, true)
  def writable?(path) = Primitive.file_grants(path, 2, false)
  def writable_real?(path) = Primitive.file_grants(path, 2, true)
  def executable?(path) = Primitive.file_grants(path, 1, false)
  def executable_real?(path) = Primitive.file_grants(path, 1, true)
  alias empty? zero?
  module_function :empty?
  def size(file) = File.size(file)

  def identical?(file, other)
    first, second = [file, other].map { |each| Primitive.stat_of(each)&.then { |stat| [stat.dev, stat.ino] } }
    !first.nil? && first == second
  end
end
