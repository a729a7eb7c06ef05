# An id that does not fit is refused. Cut to 32 bits, 2**32 would be root's.
require "tempfile"

Tempfile.create do |file|
  [2**32, -2**31 - 1].each do |id|
    [
      -> { Process::UID.from_name(id) }, -> { Process::GID.from_name(id) }, -> { spawn("true", uid: id) },
      -> { File.chown(id, nil, file.path) }, -> { File.lchown(nil, id, file.path) }, -> { file.chown(id, nil) }
    ].each do |attempt|
      p attempt.call
    rescue RangeError => error
      puts error.message
    end
  end
  p File.chown(-1, nil, file.path), Process::UID.from_name(2**32 - 1)
end
