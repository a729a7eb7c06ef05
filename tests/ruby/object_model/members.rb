# Defining, hiding and listing a module's members by reflection.
base = Class.new do
  def open = 1
  protected def guarded = 2
  private def secret = 3
  def self.const_missing(name) = name
end
child = Class.new(base) { alias_method :again, :open; undef_method :guarded }
p %i[open guarded secret].map { [base.public_method_defined?(it), base.protected_method_defined?(it), base.private_method_defined?(it)] }
p child.method_defined?(:guarded), child.undefined_instance_methods, child.public_instance_methods(false), base.subclasses == [child]
p child::Absent, child.set_temporary_name("child").name, child.singleton_class.attached_object, child.singleton_class.singleton_class?
child.class_variable_set(:@@count, 1)
p child.class_variable_get(:@@count), child.remove_class_variable(:@@count), child.class_variable_defined?(:@@count)
child.private_class_method :new
p((child.new rescue $!.class), child.public_class_method(:new).new.again, child.class_exec(2) { it * instance_methods(false).size })
child.const_set(:LIMIT, 9)
child.private_constant :LIMIT
p child.constants, child.module_eval("LIMIT"), child.const_source_location(:LIMIT).last, child.included_modules.last
p proc { it; binding.implicit_parameters }.call(1), binding.source_location.last, Warning.categories
p Range.instance_methods == Range.instance_methods
