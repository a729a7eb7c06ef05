# The digits of a hexadecimal Float may overflow where its value does not.
p Float("0x1#{"0" * 400}p-1600")
p Float("0x0.#{"0" * 400}1p1604")
p Float("0x1#{"0" * 400}")
