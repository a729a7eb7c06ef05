# What stands in for the operating system's part of Kernel. Only a sandbox's image has it.
class Object
  RUBY_ENGINE = -"ruby"
  RUBY_VERSION = -Primitive.rust!("balas_core::RUBY_VERSION")
  STDOUT = Balas::Console.for(0)
  STDERR = Balas::Console.for(1)
end

module Kernel
  module_function

  def puts(...) = $stdout.puts(...)
  def print(...) = $stdout.print(...)
  def printf(...) = $stdout.printf(...)
  def putc(char) = $stdout.putc(char)

  def p(*values)
    values.each { $stdout.write(Primitive.inspect_of(it), "\n") }
    Primitive.pack_values(values)
  end

  def require(name)
    name = Primitive.to_str(name)
    return false if Runtime::BUILT_IN_FEATURES.include?(name.delete_suffix(".rb"))

    Kernel.raise LoadError, "cannot load such file -- #{name}"
  end

  def load(name, _wrap = false) = Kernel.raise(LoadError, "cannot load such file -- #{name}")
  def require_relative(name) = Kernel.raise(LoadError, "cannot load such file -- #{name}")
end

module Globals
  def stdout = Runtime::STREAMS[0]
  def stderr = Runtime::STREAMS[1]
  def assign_stdout(stream) = Runtime::STREAMS[0] = Runtime.writable("$stdout", stream)
  def assign_stderr(stream) = Runtime::STREAMS[1] = Runtime.writable("$stderr", stream)

  alias_method :"$stdout", :stdout
  alias_method :"$stderr", :stderr
  alias_method :"$stdout=", :assign_stdout
  alias_method :"$stderr=", :assign_stderr
end

module Runtime
  STREAMS = [Balas::Console.for(0), Balas::Console.for(1)]
  BUILT_IN_FEATURES = %w[set enumerator rational complex].freeze

  def self.writable(name, stream)
    stream.respond_to?(:write) ? stream : raise(TypeError, "#{name} must have write method, #{stream.class} given")
  end
end

class Thread
  class << self
    def new(*) = raise(NotImplementedError, "a sandbox has no threads")
    alias start new
    alias fork new
    def allocate = new
  end
end
