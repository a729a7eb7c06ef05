# A Hash that is all of a call's keywords arrives as a copy with its class and default.
class Options < Hash; end
def rest(**options) = options
def others(a: 0, **options) = options
def last(options) = options

[Hash.new(3), Hash.new { |_, key| key }, Options.new(4)].each do |hash|
  hash.update(a: 1, b: 2)
  copies = [rest(**hash), others(**hash), last(**hash), rest(**hash, c: 3), { **hash }]
  p copies.map { [it.class, it[:absent], it.equal?(hash)] }
end
