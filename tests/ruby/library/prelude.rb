# no-gc-stress
p defined?(Gem), defined?(DidYouMean), defined?(ErrorHighlight), defined?(gem), defined?(RbConfig)
p require("shellwords"), Monitor.new.synchronize { :held }, require("monitor")
p require("matrix"), Matrix.identity(2).trace
p Gem.loaded_specs.key?("shellwords"), require("rubygems"), gem("prime")
begin
  require "absent"
rescue LoadError => error
  p error.message, error.backtrace.map { |line| line.sub(/\A.*\//, "") }
end
