#: nkf converts and guesses Japanese encodings.
require "nkf"

text = NKF.nkf("-W -s", "日本語のテキスト")
p text.encoding, text.unpack1("H*"), NKF.guess(text), NKF.nkf("-S -w --katakana", text)
