module GC
  def self.start(full_mark: true, immediate_mark: true, immediate_sweep: true) = Primitive.collect_garbage(full_mark)
  def garbage_collect(...) = GC.start(...)

  def self.enable = Primitive.rust!("core::mem::replace(&mut vm.heap.disabled, false)")
  def self.disable = Primitive.rust!("core::mem::replace(&mut vm.heap.disabled, true)")
  def self.stress = Primitive.rust!("vm.heap.stress")

  def self.stress=(on)
    Primitive.rust!("vm.heap.stress = on.is_truthy(); on")
  end

  def self.stat(target = nil)
    figures = Primitive.heap_statistics
    case target
    when nil then figures
    when Symbol then figures.fetch(target) { raise ArgumentError, "unknown key: #{target}" }
    when Hash then target.update(figures)
    else raise TypeError, "non-hash or symbol given"
    end
  end

  def self.config(settings = nil)
    raise ArgumentError, "expected a Hash of settings" unless settings.nil? || Primitive.is_a(settings, Hash)
    raise ArgumentError, 'Attempting to set read-only key "Implementation"' if settings&.key?(:implementation)

    { implementation: "balas" }
  end

  def self.count = stat(:count)
end
