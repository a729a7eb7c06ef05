#: pty starts programs on a terminal, and io/console sets one up.
require "pty"
require "io/console"

PTY.open do |controller, terminal|
  terminal.winsize = [30, 100]
  p terminal.tty?, controller.winsize, terminal.echo?, terminal.noecho(&:echo?)
  terminal.raw { controller.write("k").then { p terminal.getch } }
end

output, _input, pid = PTY.spawn({ "WORD" => "terminal" }, "test -t 0 && echo $WORD; exit 3")
p output.gets, Process.wait2(pid).last.exitstatus
p((PTY.spawn("/no/such/program") rescue $!))
