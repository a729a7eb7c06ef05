# Integer operators give the same answers once hot, at the edges of the small range too.
EDGES = [0, 1, -1, 7, -8, 2**31, 2**53 + 1, 2**62 - 1, -(2**62), 2**62].freeze

def arithmetic(a, b) = [a + b, a - b, a * b, a & b, a | b, a ^ b, a < b, a == b, a <=> b, a.abs, -a, ~a]
def division(a, b) = b.zero? ? nil : [a / b, a % b, a / 4, a % 4, a / 7, a % 7]
def shifts(a, by) = [a << by, a >> by, a[by.abs]]
def mixed(a) = [a + 0.5, a < 9_007_199_254_740_992.0, a == 9_007_199_254_740_992.0, (a * 1.5).floor]

def everything
  EDGES.flat_map do |a|
    EDGES.map { |b| [arithmetic(a, b), division(a, b)] } + [0, 1, 62, 64, -3].map { shifts(a, it) } << mixed(a)
  end
end

cold = everything
1_500.times { [arithmetic(it, 3), division(it, 3), shifts(it, 2), mixed(it)] }
p everything == cold
p arithmetic(2**62 - 1, 1), division(-(2**62), -1), division(-9, 4), shifts(-3, 62), mixed(2**53 + 1)
