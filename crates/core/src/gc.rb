# The heap never moves an object, so compacting it is a full collection.
module GC
  OPTS = [].freeze
  INTERNAL_CONSTANTS = {
    DEBUG: false, BASE_SLOT_SIZE: 24, RBASIC_SIZE: 16, RVALUE_OVERHEAD: 0, HEAP_PAGE_SIZE: Primitive.heap_page_size,
    HEAP_COUNT: 1, RVALUE_OLD_AGE: 1
  }.freeze

  def garbage_collect(...) = GC.start(...)

  class << self
    def start(full_mark: true, immediate_mark: true, immediate_sweep: true) = Primitive.collect_garbage(full_mark)
    def enable = Primitive.rust!("core::mem::replace(&mut vm.heap.disabled, false)")
    def disable = Primitive.rust!("core::mem::replace(&mut vm.heap.disabled, true)")
    def stress = Primitive.rust!("vm.heap.stress")

    def stress=(on)
      Primitive.rust!("vm.heap.stress = on.is_truthy(); on")
    end

    def stat(target = nil)
      (Primitive.is_a(target, Symbol) && Primitive.heap_statistic(target)) || Runtime.report(Primitive.heap_statistics, target)
    end

    def stat_heap(index = nil, target = nil)
      whole = stat
      figures = {
        slot_size: INTERNAL_CONSTANTS[:BASE_SLOT_SIZE], heap_eden_slots: whole[:heap_available_slots],
        **whole.slice(:heap_live_slots, :heap_free_slots, :heap_final_slots, :heap_eden_pages, :total_allocated_objects, :total_freed_objects)
      }
      case index
      when nil then Primitive.is_a(target, Symbol) ? raise(TypeError, "non-hash given") : Runtime.report({ 0 => figures }, target)
      when 0 then Runtime.report(figures, target)
      when Integer then raise ArgumentError, "size pool index out of range"
      else raise TypeError, "heap_name must be nil or an Integer"
      end
    end

    def latest_gc_info(target = nil)
      major, due = Primitive.last_collection
      Runtime.report({
        major_by: ((due ? :oldgen : :force) if major), need_major_by: nil, gc_by: ((due ? :newobj : :method) if count > 0),
        have_finalizer: false, immediate_sweep: count > 0, state: :none
      }, target)
    end

    def config(settings = nil)
      raise ArgumentError, "expected a Hash of settings" unless settings.nil? || Primitive.is_a(settings, Hash)
      raise ArgumentError, 'Attempting to set read-only key "Implementation"' if settings&.key?(:implementation)

      { implementation: "balas" }
    end

    def compact
      start
      latest_compact_info
    end

    def latest_compact_info = { considered: {}, moved: {}, moved_up: {}, moved_down: {} }
    def verify_compaction_references(toward: nil, double_heap: false, expand_heap: false) = compact
    def verify_internal_consistency = start
    def auto_compact = @auto_compact ? true : false
    def measure_total_time = !@untimed

    def auto_compact=(on)
      @auto_compact = on
    end

    def measure_total_time=(on)
      @untimed = !on
    end
  end

  module Profiler
    class << self
      def enabled? = @enabled ? true : false
      def enable = __collect(true)
      def disable = __collect(false)
      def total_time = (raw_data || []).sum(0.0) { it[:GC_TIME] }
      def report(output = $stdout) = (output << result; nil)

      def clear
        __collect(@enabled)
        @runs = []
        nil
      end

      def raw_data
        __collect(@enabled)
        @runs.dup if @enabled
      end

      def result
        runs = raw_data
        return +"" if runs.nil? || runs.empty?

        titles = format("%5s %19s %20s %20s %20s %30s\n", "Index", "Invoke Time(sec)", "Use Size(byte)", "Total Size(byte)", "Total Object", "GC Time(ms)")
        rows = runs.map.with_index(1) do |run, index|
          figures = run.values_at(:GC_INVOKE_TIME, :HEAP_USE_SIZE, :HEAP_TOTAL_SIZE, :HEAP_TOTAL_OBJECTS)
          format("%5d %19.3f %20d %20d %20d %30.20f\n", index, *figures, run[:GC_TIME] * 1000)
        end
        "GC #{GC.count} invokes.\n#{titles}#{rows.join}"
      end

      # Takes in what the heap has recorded, and says whether it is to go on.
      private def __collect(enabled)
        @origin ||= Primitive.platform_seconds
        @runs ||= []
        Primitive.take_collections(enabled).each do |moment, spent, major, used, held, objects|
          @runs << {
            GC_FLAGS: { major_by: (:force if major) }, GC_TIME: spent - @spent, GC_INVOKE_TIME: moment - @origin,
            HEAP_USE_SIZE: used, HEAP_TOTAL_SIZE: held, HEAP_TOTAL_OBJECTS: objects, MOVED_OBJECTS: 0, GC_IS_MARKED: true
          }
          @spent = spent
        end
        @spent = GC.total_time / 1e9
        @enabled = enabled
        nil
      end
    end
  end
end

module Runtime
  # All the figures, the one that a Symbol names, or the given Hash filled with them.
  def self.report(figures, target)
    case target
    when nil then figures
    when Symbol then figures.fetch(target) { raise ArgumentError, "unknown key: #{target}" }
    when Hash then target.update(figures)
    else raise TypeError, "non-hash or symbol given"
    end
  end
end
