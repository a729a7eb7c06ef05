# Starting programs. Separate words never reach a shell.
p `echo one | tr a-z A-Z`, IO.popen(["echo", "$HOME; *"], &:read)
p system("exit 3"), $?.exitstatus, system("no-such-program"), system({ "WORD" => "x" }, 'test "$WORD" = x')
p IO.popen(["sh", "-c", "pwd; echo oops >&2"], chdir: "/", err: %i[child out], &:read)
IO.popen("sort", "r+") { |sort| sort.puts "b", "a"; sort.close_write; p sort.read }

reader, writer = IO.pipe
Process.wait spawn("echo seven >&7", 7 => writer)
p reader.gets

sleeper = spawn("sleep", "60")
Process.kill :TERM, sleeper
p Process.wait2(sleeper)[1].termsig
parent = Process.pid
p Process.wait2(fork { exit!(Process.pid != parent && Process.ppid == parent) }).last.success?
