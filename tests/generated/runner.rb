# Runs each program that compare.rb sends in a child process, and answers with its output and exit status.
CPU_SECONDS = 60

def child(program)
  Process.setrlimit(:CPU, CPU_SECONDS)
  TOPLEVEL_BINDING.eval(program)
  $stdout.flush
  exit!(0)
ensure
  $stdout.flush
  exit!(1)
end

def answer(program)
  output = IO.popen("-", "rb") { |pipe| pipe ? pipe.read : child(program) }
  $stdout.write(Marshal.dump([output, $?.to_i]))
  $stdout.flush
end

answer(Marshal.load($stdin)) until $stdin.eof?
