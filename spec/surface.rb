# Prints every module, constant, method and global that this Ruby has without a `require`, one a line:
# its name, a tab, and what must agree between two Rubies. `cargo xtask surface` compares two such lists.

OUT_OF_SCOPE = /\A(RubyVM|Ruby::Box|Balas)\b/
# Names that exist only for the way CRuby is built: its bignum library, its JITs and boxes, and its own plumbing.
INTERNAL = /::GMP_VERSION\z|#(box|with_jit)\z|#_enumerable_|\ARactor\._activated\z/
VISIBILITIES = %i[public protected private].freeze
NAME = Module.instance_method(:name)

# A method written in Ruby whose body names NotImplementedError and calls nothing but `raise`.
def stub?(method)
  return false if RUBY_DESCRIPTION !~ /balas/i

  listing = RubyVM::InstructionSequence.of(method)&.disasm or return false
  listing.include?("NotImplementedError") && !listing.match?(/jump|branch/i)
end

# CRuby lists the functions that its platform lacks, but does not respond to them.
def unavailable?(mod, name)
  owner = mod.singleton_class? ? mod.attached_object : mod
  owner.singleton_methods(false).include?(name) && !owner.respond_to?(name)
end

# Methods count where programs find them, so that one in the wrong ancestor shows as that.
def list_methods(prefix, mod, inherited)
  VISIBILITIES.each do |visibility|
    mod.send(:"#{visibility}_instance_methods").sort.each do |name|
      method = mod.instance_method(name)
      next if inherited.any? { it.method_defined?(name) || it.private_method_defined?(name) } && method.owner != mod
      next if "#{prefix}#{name}".match?(INTERNAL) || unavailable?(mod, name)
      next if method.source_location&.first == __FILE__ || stub?(method)

      puts "#{prefix}#{name}\t#{visibility}, arity #{method.arity}, in #{method.owner.to_s.gsub(/:0x\h+/, "")}"
    end
  end
  mod.undefined_instance_methods.sort.map { "#{prefix}#{it}" }.grep_v(INTERNAL).each { puts "#{it}\tundefined" }
end

def list_module(mod, seen)
  name = NAME.bind_call(mod)
  return if !name || name.match?(OUT_OF_SCOPE) || seen.key?(mod)

  seen[mod] = true
  puts "#{name} ancestors\t#{mod.ancestors.drop(1).join(", ")}"
  list_methods("#{name}#", mod, mod.ancestors - [mod])
  list_methods("#{name}.", mod.singleton_class, mod.singleton_class.ancestors.drop(1))
  mod.constants(false).sort.each do |constant|
    path = mod == Object ? constant.name : "#{name}::#{constant}"
    next if path.match?(OUT_OF_SCOPE) || path.match?(INTERNAL) || mod.const_source_location(constant)&.first == __FILE__

    value = mod.const_get(constant)
    puts "#{path}\t#{value.class}"
    list_module(value, seen) if Module === value
    list_module(value.class, seen)
    list_methods("#{path}.", value.singleton_class, [value.class]) if path == "ENV"
  end
end

$VERBOSE = nil
list_module(Object, {}.compare_by_identity)
list_methods("main.", singleton_class, [Object])
global_variables.sort.each { puts "#{it}\tglobal" }
