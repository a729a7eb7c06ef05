# A table hashes a String by its text, whatever its class says.
class Loose < String
  def hash = raise("not called")
  def eql?(_) = true
end
table = { Loose.new("a") => 1 }
p table["a"], table[Loose.new("a")], table[Loose.new("b")], [Loose.new("a"), Loose.new("b")].uniq
