class Object
  include Kernel
end
