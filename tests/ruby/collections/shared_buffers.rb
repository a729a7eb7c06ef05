# Long copies and slices share a buffer. No write to one may show in another, in hot code either.
WRITES = [
  -> { it[5] = :x }, -> { it << :x }, -> { it.pop; it << :x }, -> { it.shift; it.unshift(:x) }, -> { it.reverse! },
  -> { it[1, 2] = :x }, -> { it.fill(:x) }, -> { it.clear << :x }, -> { it.shift(it.size); it << :x }, -> { it.map! { :x } },
  -> { it.pop; it.concat([:x]) }, -> { it.pop(3); it[it.size + 1] = :x }, -> { it.delete_at(2) }, -> { it.sort_by!(&:-@) }
].freeze
ORIGINAL = [*0..139].freeze

p(WRITES.all? do |write|
  source = [*ORIGINAL]
  copy, rest = source.dup, source.drop(1)
  write.(source)
  write.(copy)
  rest == ORIGINAL.drop(1) && source == copy
end)

def snapshots(row)
  Array.new(300) do |turn|
    row[1] = turn
    kept = turn.even? ? row.drop(1) : row[1..]
    row[1] = nil
    kept
  end
end
p snapshots([*ORIGINAL]).sum(&:first)
