# no-gc-stress
require "tmpdir"

Dir.mktmpdir do |root|
  root = File.realpath(root)
  installed, own = ["#{root}/gems/a-1.0/lib", "#{root}/own"].each { |folder| FileUtils.mkdir_p(folder) }
  write = ->(folder, name) { File.write("#{folder}/#{name}.rb", "puts '#{name} of #{File.basename(folder)}'") }
  $LOAD_PATH.unshift(own, installed)

  # Enough searches for a folder to be listed, and then files that no listing has.
  20.times { |index| $LOAD_PATH.resolve_feature_path("absent#{index}") }
  write.(installed, "late")
  p require("late"), require("late"), require("#{installed}/late"), require("#{installed}/../lib/late")
  [installed, own].each { |folder| write.(folder, "both") }
  require "both"

  $LOADED_FEATURES.delete("#{installed}/late.rb")
  p require("late")
  $LOAD_PATH[0] = "relative"
  Dir.chdir(root) do
    Dir.mkdir("relative")
    write.("relative", "near")
    p require("near"), require("near.rb")
  end
  $LOADED_FEATURES << "promised.rb"
  p require("promised")
end
