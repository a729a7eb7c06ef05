["12", " -1_000 ", "1__0", "0x1f", "0b11", "017", "1.5e3", ".5", "1.", "1e", "1/3", "0.25/2", "2+3i", "-i", "1@0", "", "9" * 25]
  .each do |text|
    lenient = [text.to_i, text.hex, text.oct, text.to_f, text.to_r, text.to_c]
    strict = %i[Integer Float Rational Complex].map { send(it, text, exception: false) }
    p [text, lenient, strict]
  end
p "zz".to_i(36), Integer("ff", 16), Rational("1.5", 2), Complex("1i", 2)
