#: bigdecimal, whose data is inside its objects.
require "bigdecimal"
require "bigdecimal/util"

p BigDecimal("0.1") * 3 == BigDecimal("0.3"), BigDecimal("1").div(7, 30), (BigDecimal(2)**200).to_i, "2.675".to_d.round(2, :half_even)
p 1.5.to_d + Rational(1, 4), BigDecimal("1e-3").to_r, BigDecimal("9" * 3000).precision, (BigDecimal("1x") rescue $!)
p BigDecimal.save_limit { BigDecimal.limit(3).then { BigDecimal("1.2345") + 1 } }, Marshal.load(Marshal.dump(BigDecimal("-4.2")))
