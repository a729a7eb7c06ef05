# An object's singleton class answers as the object's class does, but is not that class.
class Widget
  SIZE = 1
end

def identify(owner) = [owner.itself, owner::SIZE]

special = Widget.new.singleton_class
special.const_set(:SIZE, 2)
p Array.new(1_000) { identify(Widget) }.uniq
p identify(special) == [special, 2]
