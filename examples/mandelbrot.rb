# Draws the Mandelbrot set: floats and blocks in a hot loop, which the JIT inlines and unboxes.
SHADES = " .:-=+*#%@"
LIMIT = 20_000

def steps_to_escape(real, imaginary)
  x = y = 0.0
  LIMIT.times do |step|
    x, y = x * x - y * y + real, 2 * x * y + imaginary
    return step if x * x + y * y > 4
  end
  LIMIT
end

-12.upto(12) do |row|
  puts (-52..20).map { |column| SHADES[[steps_to_escape(column / 26.0, row / 10.0) / 2, 9].min] }.join
end
