# The command's switches, its reports and its exit status.
require "rbconfig"

def run(*arguments, input: "", **environment)
  # Written beforehand, since a child may end without reading it.
  output = IO.pipe do |reader, writer|
    (writer << input).close
    IO.popen([environment.transform_keys(&:to_s), RbConfig.ruby, *arguments], in: reader, err: %i[child out], &:read)
  end
  p [output.sub(/\A\S*(ruby|balas):/, "ruby:"), $?.exitstatus || $?.termsig]
end

run "-e", "p ARGV, $0", "--", "-x", "y"
run "-w", "-Ia", "-e", "p $VERBOSE, File.basename($:[0]), $:[1]", RUBYLIB: "b"
run "-e", "p $VERBOSE", RUBYOPT: "-W0"
run "-", "last", input: "p ARGV, DATA.read\n__END__\ndata"
run "-lane", "print $F.last", input: "a b\nc d\n"
run "-pe", "gsub(/a/) { it.upcase }; chomp; $_ += ?.", input: "banana\nant\n"
run "--debug-frozen-string-literal", "--enable=frozen-string-literal", "-e", "('a' << 'b') rescue p $!"
run "-c", input: "exit 3"
run "-e", "at_exit { puts $!.status }; exit 3"
run "-e", "def f = raise(KeyError, 'lost')", "-e", "f"
run "-e", "Process.kill :TERM, $$; sleep"
run "absent.rb"
run "--verbose", input: "p 1"
run "--disable-gems", "-d", "-e", "(raise 'seen' rescue 0); $DEBUG = false; (raise 'unseen' rescue 0)"
