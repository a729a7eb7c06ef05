#: sockets on the loopback interface.
require "socket"

server = TCPServer.new("127.0.0.1", 0)
echo = Thread.new { server.accept.then { |peer| peer.puts(peer.gets.upcase).then { peer.close } } }
TCPSocket.open("127.0.0.1", server.addr[1]) { |client| p client.write("héllo\n"), client.gets, client.read, client.sync }
echo.join
p server.accept_nonblock(exception: false)

waiting = Thread.new { server.accept rescue $!.class }
Thread.pass until waiting.stop?
server.close
p waiting.value

datagrams = UDPSocket.new.tap { it.bind("127.0.0.1", 0) }
datagrams.send("ping", 0, "127.0.0.1", datagrams.addr[1])
p datagrams.recvfrom(10).first
datagrams.timeout = 0.01
p((datagrams.recv(1) rescue $!.class))

left, right = UNIXSocket.pair
left.write("ab\ncd")
p right.gets, right.read_nonblock(10)
IO.pipe do |reader, writer|
  left.send_io(writer)
  right.recv_io.then { it.syswrite("passed") }
  p reader.readpartial(10)
end
