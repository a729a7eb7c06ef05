# What `-n` and `-p` add to Kernel: String's methods, applied to `$_`.
module Runtime
  module LineEditing
    def chomp(*) = $_ = Runtime.line_to_edit($_).chomp(*)
    def chop = $_ = Runtime.line_to_edit($_).chop
    def sub(*, &) = $_ = Runtime.line_to_edit($_).sub(*, &)
    def gsub(*, &) = $_ = Runtime.line_to_edit($_).gsub(*, &)
  end

  def self.line_to_edit(line)
    String === line ? line : raise(TypeError, "$_ value need to be String (#{line.nil? ? "nil" : line.class} given)")
  end

  def self.add_line_editing
    LineEditing.instance_methods.each do |name|
      Kernel.define_method(name, LineEditing.instance_method(name))
      Kernel.__send__(:module_function, name)
    end
  end
end
