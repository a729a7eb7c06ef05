# What `read_nonblock` was not asked for stays in the pipe, even once the stream has a large buffer.
reader, writer = IO.pipe
writer << "first\n"
reader.gets
writer << "abcdef"
writer.close
p reader.read_nonblock(2), reader.sysread(2), IO.for_fd(reader.fileno, autoclose: false).read
