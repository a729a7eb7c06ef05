# The short ways to use the standard streams from anywhere.
module Kernel
  def select(...) = IO.select(...)
  def putc(char) = $stdout.putc(char)
  def gets(...) = $_ = ARGF.gets(...)
  def readline(...) = $_ = ARGF.readline(...)
  def readlines(...) = ARGF.readlines(...)

  # The library replaces this method as it loads.
  def pp(*objects)
    require "pp"
    pp(*objects)
  end

  module_function :select, :putc, :gets, :readline, :readlines, :pp

  def display(port = $stdout)
    port.write(self)
    nil
  end
end

class Binding
  # The library replaces this method as it loads.
  def irb(...)
    require "irb"
    irb(...)
  end
end
