# A reader that closes the writing end at once must not make a later, unrelated wait raise.
20.times do
  reader, writer = IO.pipe
  closer = Thread.new do
    reader.read(1)
    writer.close
  end
  Thread.pass until closer.stop?
  begin
    writer << "!"
  rescue IOError
    # The write may see the close.
  end
  closer.join
  reader.close
end
puts "joined"
