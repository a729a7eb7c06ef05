require "coverage.so"

Coverage.start(:all)
load "#{__dir__}/fixtures/covered.rb"
result = Coverage.peek_result.values.first
p result[:lines].values_at(0..16, 19), result[:methods].sort_by { |key, _| key[1] }
result[:branches].sort_by { |key, _| key[2] }.each { |(keyword, _, *place), ways| p [keyword, place, ways.map { |(way, _, *own), count| [way, own, count] }] }

Coverage.suspend
classify(1)
p Coverage.result(clear: true, stop: false).values.first[:lines][7]
Coverage.resume
classify(1)
p Coverage.result.values.first[:lines][7], Coverage.running?
