# Object has no methods of its own. They are Kernel's.
class Object
  include Kernel
end
