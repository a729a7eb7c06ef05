# no-gc-stress
# `rdbg` loads the gem's files by their paths, without activating it.
folder = Gem::Specification.find_by_name("debug").full_gem_path
require "#{folder}/lib/debug/frame_info"
p DEBUGGER__::SO_VERSION
