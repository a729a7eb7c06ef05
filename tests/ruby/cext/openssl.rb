#: openssl's ciphers, keys and numbers, and TLS over a pair of sockets.
require "openssl"

cipher = ->(direction, text) { OpenSSL::Cipher.new("aes-128-cbc").send(direction).then { it.key = it.iv = "k" * 16; it.update(text) + it.final } }
p cipher.(:encrypt, "secret").unpack1("H*"), cipher.(:decrypt, cipher.(:encrypt, "secret"))
p OpenSSL::HMAC.hexdigest("SHA256", "key", "data"), OpenSSL::BN.new(2**70).mod_exp(3, 10**20).to_i

key = OpenSSL::PKey::EC.generate("prime256v1")
certificate = OpenSSL::X509::Certificate.new
certificate.subject = certificate.issuer = OpenSSL::X509::Name.new([%w[CN test]])
certificate.public_key = key
certificate.not_before = certificate.not_after = Time.utc(2030)
certificate.sign(key, "SHA256")

left, right = UNIXSocket.pair
context = OpenSSL::SSL::SSLContext.new.tap { it.add_certificate(certificate, key) }
server = Thread.new { OpenSSL::SSL::SSLSocket.new(left, context).accept.then { it.puts it.gets.reverse.strip } }
client = OpenSSL::SSL::SSLSocket.new(right).connect
client.puts "olleh"
p client.gets, client.peer_cert.subject.to_s, client.peer_cert.not_after
server.join
