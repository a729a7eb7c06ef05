# Title-case letters, a short uuencoded line, a one-letter global and a constant path that ends too soon.
p "ǅǈǋǲᾈᾯᾼῌῼ".swapcase.codepoints
p "%86)C\n".unpack("u")
p :"$-é".inspect.size
p((Object.const_get("Missing::") rescue $!.message))
