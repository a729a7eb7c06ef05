# A loop that is running sees a method, constant, operator or class change under it.
LIMIT = 2
module Tag; end

class Thing
  def size = 1
end

def watch(turns)
  thing = Thing.new
  seen = []
  turn = 0
  while turn < turns
    now = [thing.size, LIMIT, thing.is_a?(Tag), Thing === thing, 6 % 4]
    seen << now unless seen.last == now
    yield turn, thing
    turn += 1
  end
  seen
end

changes = {
  2_500 => proc { Thing.class_eval { def size = 2 } },
  2_600 => proc { Object.send(:remove_const, :LIMIT) && Object.const_set(:LIMIT, 3) },
  2_700 => proc { Thing.include(Tag) },
  2_800 => proc { |thing| def thing.size = 3 },
  2_900 => proc { Integer.class_eval { def %(_) = :modulo } }
}
watch(3_000) { |turn, thing| changes[turn]&.call(thing) }.each { p it }
