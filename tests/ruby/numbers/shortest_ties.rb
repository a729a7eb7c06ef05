# A Float that is halfway between two shortest decimals is shown with the even one.
p 2.0**-25, -(2.0**-25), 5 * 2.0**-23, 161 * 2.0**-21
p 1e-5, 1e15, 1e16, 1.5e300, 5e-324, 12345678901234568.0
