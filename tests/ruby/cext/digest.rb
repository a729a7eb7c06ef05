#: each digest, which finds the others' code through digest.so.
require "digest"
require "digest/bubblebabble"

%i[MD5 RMD160 SHA1 SHA256 SHA512].each { |name| puts Digest.const_get(name).hexdigest("abc") }
running = Digest::SHA256.new << "a"
p running.dup.update("bc") == Digest::SHA256.hexdigest("abc"), running.base64digest, Digest::MD5.bubblebabble("abc")
