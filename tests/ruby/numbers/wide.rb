# no-gc-stress. Integer operators on both sides of 62, 64, 127 and 128 bits.
EDGES = [0, 3, 62, 63, 64, 126, 127, 128].flat_map { [2**it - 1, 2**it, 2**it + 1] }.flat_map { [it, -it] }.uniq
DISTANCES = [-130, -64, -1, 0, 1, 2, 63, 64, 65, 126, 127, 128, 129, 300]

def digest(results) = results.inspect.each_byte.inject(0) { |sum, byte| (sum * 31 + byte) % 1_000_000_007 }

%i[+ - * & | ^].each { |operator| puts digest(EDGES.product(EDGES).map { |a, b| a.send(operator, b) }) }
puts digest(EDGES.product(EDGES - [0]).map { |a, b| a % b })
%i[<< >>].each { |operator| puts digest(EDGES.product(DISTANCES).map { |a, b| a.send(operator, b) }) }
p (2**64 - (2**64 - 5)).equal?(5), (-2**126 * 2).eql?(-2**127), (2**100 >> 98.5)
