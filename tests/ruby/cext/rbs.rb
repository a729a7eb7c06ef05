#: rbs parses signatures.
require "rbs"

_, _, declarations = RBS::Parser.parse_signature("class Box[T]\n  def get: (?Integer, key: T) { () -> void } -> T?\nend\n")
member = declarations.first.members.first
p declarations.first.name.to_s, member.overloads.first.method_type.to_s, member.location.start_line
p((RBS::Parser.parse_type("Array[") rescue $!.class))
