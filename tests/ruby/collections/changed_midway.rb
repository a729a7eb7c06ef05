# The smallest programs for the faults that `cargo xtask sweep` found.
def show
  p yield
rescue StandardError, NoMemoryError => error
  p error.class
end

def converting(name, value, &change) = Object.new.tap { it.define_singleton_method(name) { change.call; value } }

list = [1, 2]
show { list.join(converting(:to_str, ",") { list.clear }) }
show { ARGF.class.new(__FILE__).readlines(0) }
