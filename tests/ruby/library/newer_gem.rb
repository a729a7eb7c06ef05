# no-gc-stress
home = { "GEM_HOME" => File.expand_path("fixtures/home", __dir__) }
system home, RbConfig.ruby, "-e", 'require "optparse"; p OptionParser'
system home, RbConfig.ruby, "--disable-gems", "-e", 'require "optparse"; p OptionParser, defined?(Gem), defined?(gem)'
system home, RbConfig.ruby, "--disable=did_you_mean", "-e", "p defined?(DidYouMean), defined?(Gem)"
