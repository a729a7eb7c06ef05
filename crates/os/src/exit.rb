# Asking the program to end.
module Kernel
  module_function

  def exit(status = true)
    Kernel.raise SystemExit.new(true == status || false == status ? status : Primitive.to_int(status), "exit")
  end

  def abort(message = (silent = true))
    if silent
      $stderr.write($!.full_message) if $!
      Kernel.exit(false)
    end
    message = Primitive.to_str(message)
    $stderr.puts(message)
    Kernel.raise SystemExit.new(false, message)
  end
end
