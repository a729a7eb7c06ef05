# Source files as editors save them, run as scripts and loaded as features.
require "rbconfig"

FOLDER = File.join(ENV["TMPDIR"] || "/tmp", "sources-#{Process.pid}")
Dir.mkdir(FOLDER)

def run(name, source, *switches, **environment)
  File.binwrite(path = File.join(FOLDER, name), source)
  [[name], ["-e", "require ARGV[0]", "./#{name}"]].first(source.include?("DATA") ? 1 : 2).each do |arguments|
    command = [environment.transform_keys(&:to_s), RbConfig.ruby, "--disable-gems", *switches, *arguments]
    output = IO.popen(command, "rb", chdir: FOLDER, err: %i[child out], &:read)
    p [$?.success? ? output : output[/invalid multibyte|unknown or invalid encoding|\w+Error/], $?.exitstatus]
  end
ensure
  File.delete(path)
end

run "mark.rb", "\uFEFFp 'é'.encoding, __LINE__"
run "mark.rb", "\uFEFF# frozen_string_literal: true\np ''.frozen?"
run "crlf.rb", "#!/usr/bin/ruby -W0\r\np 'a\r\nb', 1 + \\\r\n2, __LINE__, <<~A\r\n  x\r\nA\r\n=begin\r\n=end\r\n"
run "crlf.rb", "p DATA.read\r\n__END__\r\nrest\r\n"
run "mark.rb", "\uFEFFp DATA.read, DATA.external_encoding\n__END__\nrest"
run "latin.rb", "# -*- coding: iso-8859-1 -*-\np __ENCODING__, '\xE9'.encode('UTF-8').bytes, :\xE9.encoding, /\xE9/.encoding"
run "latin.rb", "# coding: iso-8859-1\np DATA.read.encoding\n__END__\n\xE9"
run "sjis.rb", "#!/bin/ruby\n# vim: set fileencoding=shift_jis :\n\x95\x5C = '\x95\x5C'\np \x95\x5C.size, __ENCODING__"
run "broken.rb", "p '\xE9'"
run "unknown.rb", "# encoding: klingon\n"
run "ended.rb", "p 1\n\x04p 2"
run "empty.rb", ""
run "naïve 名.rb", "p File.basename(__FILE__).bytes.size, __dir__.valid_encoding?, File.exist?(__FILE__), __FILE__.encoding"
run "naïve.rb", "p Encoding.default_external, 'é', 'é'.size, File.read(__FILE__).encoding, Dir.children(__dir__).size", LC_ALL: "C"
run "naïve.rb", "STDERR.reopen(STDOUT); warn 'é', :é, ARGV.size", LC_ALL: "C"
Dir.rmdir(FOLDER)
