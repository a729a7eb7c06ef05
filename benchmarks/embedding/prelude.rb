# Goes before a ruby-bench script, for a Ruby that loads no files. An interpreter needs no warming up, so
# it runs one iteration.
def require(_name) = nil
def require_relative(_name) = nil
def make_shareable(object, **_options) = object
def run_benchmark(*_counts, **_options) = ($result = yield)

ENV = {}

# Only the checks of results use it.
class Array
  unless method_defined?(:sum)
    def sum(&block) = (block ? map(&block) : self).inject(0) { |total, item| total + item }
  end
end

# Each Ruby has its own generator, and they must do the same work.
Object.send(:remove_const, :Random)

class Random
  def initialize(seed) = (@state = seed)
  def rand = (@state = @state * 48_271 % 2_147_483_647) / 2_147_483_647.0
end
