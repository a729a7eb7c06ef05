# `require` in a program like a Rails app: 200 gems on the load path and 2,000 features loaded. require.rb KIND
require "harness"
require "fileutils"
require "stringio"
require "tmpdir"

GEMS = 200
FILES = 10

root = File.realpath(Dir.mktmpdir)
at_exit { FileUtils.remove_entry(root) }
names = Array.new(GEMS) do |gem|
  folder = "#{root}/gems/gem#{gem}-1.0/lib"
  FileUtils.mkdir_p("#{folder}/gem#{gem}")
  $LOAD_PATH.unshift(folder)
  File.write("#{folder}/gem#{gem}.rb", Array.new(FILES) { |file| "require_relative 'gem#{gem}/file#{file}'\n" }.join)
  Array.new(FILES) do |file|
    File.write("#{folder}/gem#{gem}/file#{file}.rb", "$loaded += 1\n")
    "gem#{gem}/file#{file}"
  end
end.flatten

$loaded = 0
kind = ARGV.fetch(0)
names.each { |name| require name }
run_benchmark do
  $LOADED_FEATURES.reject! { |feature| feature.start_with?(root) } if kind.start_with?("first")
  case kind
  when "first" then names.count { |name| require name }
  when "first_relative" then GEMS.times.count { |gem| require "gem#{gem}" }
  when "repeated" then names.count { |name| require name }
  when "repeated_extension" then names.count { require "stringio" }
  when "missing"
    names.first(100).count do |name|
      require "absent/#{name}"
    rescue LoadError
      true
    end
  end + $loaded
end
