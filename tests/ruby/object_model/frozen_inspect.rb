# A FrozenError inspects its receiver, which may fail, or try to change it again.
class Cached
  def inspect = @text ||= "cached"
  def change = @changed = true
end

class Broken < Cached
  def inspect = raise(KeyError, "no text")
end

[Cached.new, Broken.new, Cached.new.tap(&:inspect)].each do |object|
  object.freeze.change
rescue => error
  p error
end
