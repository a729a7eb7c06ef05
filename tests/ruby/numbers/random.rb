[0, 42, 2**32 + 5, -(3**90)].each do |seed|
  random = Random.new(seed)
  p [random.rand, random.rand(6), random.rand(2**40), random.rand(10**30), random.rand(1.5), random.rand(-3..3)]
  p [random.rand(1.0..2.0), random.rand(1.0...2.0), random.bytes(5), random.dup.rand == random.rand]
  deck = (1..20).to_a
  p deck.shuffle(random:), deck.sample(random:), deck.sample(3, random:), deck.sample(12, random:)
end
srand(7)
p rand, rand(10), rand(-10), rand(1...1), [1, 2, 3].shuffle, Random.rand(5), srand
