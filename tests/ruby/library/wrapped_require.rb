# no-gc-stress
# Whatever got hold of `require` before RubyGems loaded still finds gems, and is still called.
early = method(:require)

module Kernel
  alias unwrapped_require require

  def require(name)
    puts "aliased #{name}" if %w[prime abbrev].include?(name)
    unwrapped_require(name)
  end
end

Kernel.prepend(Module.new do
  def require(name)
    puts "prepended #{name}" if %w[prime abbrev].include?(name)
    super
  end
end)

p require("prime"), require("abbrev"), early.call("matrix")
