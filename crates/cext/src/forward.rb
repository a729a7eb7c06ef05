# The entry points that take a few lines of Ruby. `forward!` calls them by name.
module Runtime
  module Extension
    EVENTS = {
      line: 0x1, class: 0x2, end: 0x4, call: 0x8, return: 0x10, c_call: 0x20, c_return: 0x40, raise: 0x80,
      b_call: 0x100, b_return: 0x200, thread_begin: 0x400, thread_end: 0x800, fiber_switch: 0x1000,
      script_compiled: 0x2000, rescue: 0x4000
    }.freeze

    class << self
      def rb_env_clear = ENV.clear
      def ruby_setenv(name, value) = ENV.store(name, value)
      def rb_provide(feature) = $LOADED_FEATURES << feature
      def rb_gc_stat(key) = Hash === key ? GC.stat(key) && 0 : GC.stat(key)
      def rb_marshal_dump(object, port) = port.nil? ? Marshal.dump(object) : Marshal.dump(object, port)
      def rb_symname_p(name) = !name.nil? && !name.to_sym.inspect.start_with?(':"')

      def rb_opts_exception_p(options, default)
        return default unless options&.key?(:exception)

        Runtime.check_boolean(options[:exception], "exception")
        options[:exception]
      end

      # Numbers

      def rb_to_float(value) = rb_check_to_float(value) || raise(TypeError, "can't convert #{value.nil? ? "nil" : value.class} into Float")
      def rb_check_to_float(value) = (Primitive.explicit_float(value) if Numeric === value)
      def rb_num_coerce_bin(a, b, operator) = Primitive.coerce_and_apply(a, operator, b)
      def rb_num_coerce_cmp(a, b, operator) = Primitive.coerce_and_compare(a, operator, b)

      def rb_num_coerce_relop(a, b, operator)
        result = Primitive.coerce_and_compare(a, operator, b)
        result.nil? ? Primitive.order_of(result, a, b) : result
      end

      def rb_genrand_int32 = Random.rand(1 << 32)
      def rb_genrand_ulong_limited(limit) = Random.rand(limit + 1)
      def rb_random_int32(generator) = generator.rand(1 << 32)
      def rb_random_ulong_limited(generator, limit) = generator.rand(limit + 1)
      def rb_random_real(generator) = generator.rand
      def rb_random_bytes(generator, count) = generator.bytes(count)

      # Records

      def rb_struct_members(record) = rb_struct_s_members(Primitive.class_of(record))

      def rb_struct_s_members(kind)
        raise TypeError, "uninitialized struct" unless kind
        return %i[begin end excl].freeze if Range.equal?(kind)

        Primitive.field_of(kind, :members)&.dup&.freeze || rb_struct_s_members(kind.superclass)
      end

      def data_define(parent, *members)
        parent = Data if false.equal?(parent)
        raise TypeError, "wrong argument type #{parent.class} (expected Class)" unless Class === parent

        Data.method(:define).unbind.bind_call(parent, *members)
      end

      # The step is nil for what is no ArithmeticSequence.
      def sequence_parts(value)
        return unless %i[begin end exclude_end?].all? { |name| value.respond_to?(name) }

        [value.begin, value.end, value.exclude_end?, (value.step if Enumerator::ArithmeticSequence === value)]
      end

      # Times

      def rb_time_num_new(seconds, offset) = offset.nil? ? Time.at(seconds) : Time.at(seconds, in: offset)

      def split_time(time, per_second, interval)
        return [time.to_i, time.nsec * per_second / 1_000_000_000] if Time === time && !interval
        unless time.respond_to?(:divmod)
          raise TypeError, "can't convert #{time.class} into #{interval ? "time interval" : "time"}"
        end
        raise RangeError, "#{time} out of Time range" if Float === time && !(time.abs < 2**63)

        seconds, fraction = time.divmod(1)
        raise ArgumentError, "time interval must not be negative" if interval && seconds < 0

        parts = Float === time ? (fraction * 1e9).round * per_second / 1_000_000_000 : (fraction * per_second).to_i
        [seconds + parts / per_second, parts % per_second]
      end

      # Text

      def rb_str_split(text, separator) = text.split(separator)
      def utf8_of(code) = [code].pack("U")
      def rb_reg_new_str(source, options) = Regexp.new(source, options)
      def rb_reg_match_pre(match) = match&.pre_match
      def rb_reg_match_post(match) = match&.post_match
      def rb_reg_match_last(match) = match&.captures&.compact&.last

      def rb_str_ellipsize(text, length)
        raise IndexError, "negative length #{length}" if length < 0

        text.size <= length ? text : text[0, [length - 3, 0].max] + ("." * [length, 3].min).encode(text.encoding)
      end

      def econv_options(options, flags)
        return [flags, nil] if options.nil?

        kept = options.slice(:replace, :fallback).compact
        [flags | Encoding::Converter.__send__(:flags_for, options), (kept.freeze unless kept.empty?)]
      end

      def econv_open(source, destination, flags, options)
        converter = Encoding::Converter.new(source, destination, flags)
        converter.replacement = options[:replace] if options && options[:replace]
        converter
      rescue Encoding::ConverterNotFoundError
        nil
      end

      def econv_append(converter, source, destination, flags)
        destination ||= +""
        converter.primitive_convert(source.dup, destination, nil, nil, flags)
        converter.last_error ? raise(converter.last_error) : destination
      end

      def rb_str_encode(text, encoding, flags, options)
        converter = Encoding::Converter
        named = {
          invalid: (:replace if flags & converter::INVALID_MASK == converter::INVALID_REPLACE),
          undef: (:replace if flags & converter::UNDEF_MASK == converter::UNDEF_REPLACE),
          xml: (:attr if flags & converter::XML_ATTR_CONTENT_DECORATOR != 0) || (:text if flags & converter::XML_TEXT_DECORATOR != 0),
          universal_newline: flags & converter::UNIVERSAL_NEWLINE_DECORATOR != 0,
          crlf_newline: flags & converter::CRLF_NEWLINE_DECORATOR != 0,
          cr_newline: flags & converter::CR_NEWLINE_DECORATOR != 0
        }
        raise ArgumentError, "rb_econv_open_opts called with invalid opthash" if options && !options.frozen?

        text.encode(encoding, **named.select { |_, value| value }, **options)
      end

      # Processes, threads and debugging

      def rb_last_status_set(bits, pid) = Primitive.set_last_status(Runtime.child_status(pid, bits))
      def rb_make_backtrace = caller(0)
      def rb_backtrace = caller(0).each { |line| $stderr.puts "\tfrom #{line}" }

      # The first frame is that of the C method.
      def inspected_frames(receiver, owner) = [[caller_locations(0, 1).first, receiver, nil, nil, owner], *Primitive.inspected_frames]
      def rb_debug_inspector_backtrace_locations(frames) = frames.map(&:first)

      def rb_thread_alone = Thread.list.size == 1
      def rb_thread_wakeup_alive(thread) = (thread.wakeup if thread.alive?)

      def rb_ractor_make_shareable_copy(object) = Ractor.make_shareable(object, copy: true)

      def tracepoint_new(events, &)
        names = EVENTS.select { |_, bit| events & bit != 0 }.keys
        raise NotImplementedError, "rb_tracepoint_new is not implemented for the collector's events" if names.empty?

        TracePoint.new(*names, &)
      end

      def rb_tracepoint_enable(point) = point.enable(target_thread: nil)
      def rb_tracearg_event_flag(point) = EVENTS[point.event]
    end
  end
end
