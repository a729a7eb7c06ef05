# Finding every method in the program, for Coverage and debuggers.
module Runtime
  # As UnboundMethods. It calls nothing that a module could have overridden.
  def self.all_methods
    ObjectSpace.each_object(Module).flat_map do |owner|
      ask = ->(name, argument) { Module.instance_method(name).bind_call(owner, argument) }
      (ask.(:instance_methods, false) + ask.(:private_instance_methods, false)).map { |name| ask.(:instance_method, name) }
    end
  end
end
