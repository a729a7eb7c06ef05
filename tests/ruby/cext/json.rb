#: json parses, generates and calls back.
require "json"

document = JSON.parse('{"a":[1,2.5,-3e2,null,true],"é":"\u00e9\n\ud83d\ude00","big":123456789012345678901234567890}')
p document
puts JSON.generate(document), JSON.pretty_generate({ list: [1, {}], empty: [] })
p JSON.parse('{"k":"v"}', symbolize_names: true, freeze: true).then { [it, it.frozen?, it[:k].frozen?] }

Point = Struct.new(:x) { def to_json(*) = "[#{x}]" }
puts [Point.new(1), :name, 1..2].to_json
p (JSON.parse('{"a":') rescue $!.class), (JSON.generate(Float::NAN) rescue $!.class), (JSON.parse("[" * 101) rescue $!.class)
JSON.dump([1, "two"], $stdout)
