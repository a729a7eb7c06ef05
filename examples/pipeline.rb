# A lazy generator feeds a pool of threads, whose results are sorted out by pattern matching.
Result = Data.define(:start, :steps)

def collatz(start) = Enumerator.produce(start) { it.even? ? it / 2 : 3 * it + 1 }

jobs = SizedQueue.new(8)
workers = Array.new(4) do
  Thread.new do
    results = []
    while (start = jobs.pop)
      results << Result.new(start:, steps: collatz(start).find_index(1))
    end
    results
  end
end
(1..).lazy.select(&:odd?).take(2_000).each { jobs << it }
jobs.close

workers.flat_map(&:value).sort_by(&:start).each do |result|
  puts "#{result.start} takes #{result.steps} steps" if result in { steps: 200.. }
end
