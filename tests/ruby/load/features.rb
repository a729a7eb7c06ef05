# A feature loads once under any of its names.
$LOAD_PATH.unshift "fixtures"
p require("counted"), require("./fixtures/../fixtures/counted.rb"), require_relative("fixtures/counted"), load("counted.rb"), $loads
$LOADED_FEATURES.pop
p require("counted")

autoload :LATE, "circular"
p LATE, require("circular")
load "fixtures/circular.rb", wrapper = Module.new
p wrapper.constants

begin
  require "absent"
rescue LoadError => error
  p error.message, error.path
end
