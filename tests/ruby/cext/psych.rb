#: psych loads and dumps YAML.
require "yaml"

p YAML.safe_load("base: &base {size: 1.5, tags: [a, 2]}\nother:\n  <<: *base\n  text: |\n    é\n", aliases: true)
Point = Struct.new(:x, :y)
puts text = YAML.dump([Point.new(1, nil), "yes", 1..2, RuntimeError.new("stop")])
p YAML.unsafe_load(text)
p((YAML.load("a: [1\nb: 2") rescue [$!.class, $!.line]))
