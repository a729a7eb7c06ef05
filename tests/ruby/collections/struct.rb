def show
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

Point = Struct.new(:x, :y) { def length = Math.hypot(x, y) }
point = Point.new(3, 4)
show { [point, point.length, point[0], point["y"], point.to_h, point.each_pair.to_a, point.instance_variables] }
show { [Point.new(1), Point.new(y: 2), point == point.dup, { point => 1 }[Point[3, 4]], (point in { x: 3 })] }
show { point[2] }
show { Point.new(1, 2, 3) }
show { Point.new(z: 1) }
show { Point.new.tap { it.x = it } }
show { Struct.new(:@odd).new(1).then { [it, it.instance_variables] } }

Size = Data.define(:width, :height) do
  def initialize(width:, height: width) = super
end
show { [Size.new(1), Size.new(1, 2).with(height: 3), Size[width: 2].to_h, Size.new(1).frozen?, (Size.new(1) in [1, 1])] }
show { Size.new(1, 2, 3) }
show { Data.define(:a, :b).new(1) }
show { Data.define(:a).new(a: 1, b: 2) }
