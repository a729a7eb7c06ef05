# File, FileTest, File::Stat and Pathname give the same answers, and IO moves about a file.
FOLDER = File.join(ENV["TMPDIR"] || "/tmp", "predicates-#{Process.pid}")
Dir.mkdir(FOLDER)
Dir.chdir(FOLDER) do
  File.write("plain", "\uFEFFone\ntwo\n")
  File.chmod(0o4754, "plain")
  File.symlink("plain", "link")
  File.mkfifo("pipe", 0o600)
  File.utime(Time.at(1), Time.at(2.5), "plain")
  %i[file? directory? pipe? socket? chardev? blockdev? setuid? setgid? sticky? owned? executable? world_readable? size?].each do |question|
    answers = ["link", "pipe", File::NULL].map do |path|
      [File.send(question, path), FileTest.send(question, path), File.stat(path).send(question), Pathname(path).send(question)].uniq
    end
    p [question, *answers.first(question == :owned? ? 2 : 3)]
  end
  p File.atime("link").to_f, Pathname("link").mtime.to_f, File.readlink("link"), File.lstat("link").symlink?, File.stat("plain").nlink
  p Pathname("/a/b").ascend.to_a, Pathname("a/b").each_filename.to_a, Pathname("/").root?, File.foreach("plain", chomp: true).to_a.last

  File.open("plain", "rb+") do |file|
    p file.set_encoding_by_bom, file.readchar, file.readbyte, file.ungetbyte(65), file.gets, file.tell, file.binmode?, file.close_on_exec?
    p file.pwrite("TW", 7), file.rewind, file.sysseek(7), file.sysread(3), file.flock(File::LOCK_EX), file.fsync, file.isatty
  end
  File.unlink("plain", "link", "pipe")
end
Dir.rmdir(FOLDER)
