# The entry points for streams that take a few lines of Ruby.
module Runtime
  module Extension
    class << self
      def rb_file_open_str(path, mode) = File.new(path, mode || raise(ArgumentError, "mode not specified"))
      def open_mode(mode, options) = OpenMode.new(mode, options)
      def mode_bits(mode) = OpenMode.new(mode, {}).bits
      def rb_io_modestr_oflags(mode) = OpenMode.new(mode, {}).flags

      def encoding_option(options)
        return unless options

        mode = OpenMode.new(File::WRONLY, options.slice(:encoding, :external_encoding, :internal_encoding))
        mode if mode.external || !mode.internal.nil?
      end

      def rb_io_wait(stream, events, timeout)
        stream.__send__(:__wait, events, timeout.nil? ? stream.timeout : timeout) || false
      end

      def scheduled_wait(fd, events, timeout) = rb_io_wait(IO.for_fd(fd, autoclose: false), events, timeout) || 0
    end
  end
end
