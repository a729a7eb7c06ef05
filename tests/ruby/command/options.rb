# The switches that edit files, split input and choose encodings.
require "rbconfig"

FOLDER = File.join(ENV["TMPDIR"] || "/tmp", "options-#{Process.pid}")
Dir.mkdir(FOLDER)

def run(*arguments, input: "", **environment)
  command = [environment.transform_keys(&:to_s), RbConfig.ruby, "--disable-gems", *arguments]
  output = IO.popen(command, "r+", chdir: FOLDER, err: %i[child out]) do |child|
    child.write input
    child.close_write
    child.read
  end
  p [output.gsub(/^\S*(ruby|balas):/, "ruby:"), $?.exitstatus]
end

def file(name, text = nil) = text ? File.write("#{FOLDER}/#{name}", text) : File.read("#{FOLDER}/#{name}")

file "list", "a:b\nc:d\n"
run "-F:", "-ane", "print $F[1]", "list"
run "-i.old", "-pe", "$_.upcase!", "list"
p file("list"), file("list.old")
run "-00", "-ne", "p $_", input: "a\nb\n\n\nc\n"
run "-0777", "-ne", "p $_", input: "a\nb\n"
run "-l", "-072", "-ne", "BEGIN { print 0 }; print $_; END { print 9 }", input: "a:b"
file "letter", "Dear reader,\n#!/usr/bin/ruby -w\np $VERBOSE, __LINE__\n__END__\nBye"
run "-x", "letter"
file "flags", "p $loud, $level, ARGV"
run "-s", "flags", "-loud", "-level=3", "--", "-rest"
run "-C", "/", "-S", "flags", RUBYPATH: FOLDER
file "helper.rb", "HELPED = true"
run "-e", "p HELPED", RUBYOPT: "-I. -rhelper"
run "--disable=rubyopt", "-e", "p defined?(HELPED)", RUBYOPT: "-rhelper"
run "-e", "1", RUBYOPT: "-e1"
run "-Eiso-8859-1:utf-8", "-e", "p Encoding.default_external, Encoding.default_internal"
run "-W:no-experimental", "-W:deprecated", "-e", "p Warning[:experimental], Warning[:deprecated]"
run "-W0", "-e", "warn 1; p $VERBOSE"
run "-wc", "-e", "def f; unused = 1; end"
run "--jit", "-e", "abort 'why'"
run "--backtrace-limit=0", "-e", "def f = raise('x'); def g = f; def h = g; h"
run "--nonsense"
Dir.each_child(FOLDER) { File.delete("#{FOLDER}/#{it}") }
Dir.rmdir(FOLDER)
