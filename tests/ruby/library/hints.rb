# no-gc-stress
def report
  yield
rescue => error
  puts error.detailed_message(highlight: false)
end

def pair(a, b) = [a, b]

report { { colour: 1 }.fetch(:color) }
report { [1].first.succc + 1 }
report { 1 + nil }
report { File::SEPERATOR }
report { pair(1) }
settings = { a: {} }
report { settings[:x][:y][:z] }
report { settings[:a][:y][:z] }
report { 1 + 2 + (3 + nil) + 4 }
report { settings[:x][:y] if settings[:a] }
