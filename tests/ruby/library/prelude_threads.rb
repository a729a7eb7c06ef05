# no-gc-stress
threads = [
  Thread.new { require("matrix") },
  Thread.new { Gem::Version.new("1.2").segments },
  Thread.new { require("bundler") && Gem.loaded_specs.key?("bundler") },
  Thread.new { require("monitor.so") }
]
p threads.map(&:value)
