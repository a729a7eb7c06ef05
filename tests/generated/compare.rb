# Runs generated programs in each mode, and shrinks one that does not print the same in all.
#
#   balas compare.rb FIRST..LAST [ANOTHER_RUBY]
require "rbconfig"
require_relative "generator"

INTERPRETER = [RbConfig.ruby, "--disable-jit"].freeze
# Seeds take turns at these. Collecting at every allocation is slow, so few do.
QUICK_MODES = %w[--jit --stress=args].freeze
STRESS_MODES = %w[--stress=jit --stress=jit,args].freeze
RARE_MODES = { "--stress=gc" => 20, "--stress=jit,gc" => 101 }.freeze

# One Ruby for each command, since forking takes far less time than starting.
RUNNERS = Hash.new do |runners, command|
  runners[command] = IO.popen([*command, "--disable-gems", "-W0", File.join(__dir__, "runner.rb")], "r+b")
end

# What the program prints, and its exit status.
def run(command, program)
  Marshal.dump(program, RUNNERS[command])
  Marshal.load(RUNNERS[command])
end

# Drops ever shorter runs of lines for as long as the difference stays.
def shrink(program, command)
  lines = program.lines
  [32, 16, 8, 4, 3, 2, 1].each do |count|
    (lines.size - count).downto(0) do |first|
      fewer = lines.take(first) + lines.drop(first + count)
      expected = run(INTERPRETER, fewer.join)
      next unless expected.last.zero? && run(command, fewer.join) != expected

      # What is left may print an address, which differs anyway.
      lines = fewer if run(INTERPRETER, fewer.join) == expected
    end
  end
  lines.join
end

abort "usage: compare.rb FIRST..LAST [ANOTHER_RUBY]" unless ARGV.first in /\A(\d+)\.\.(\d+)\z/
seeds = $1.to_i..$2.to_i
seeds.each do |seed|
  program = Generator.new(seed).program
  expected = run(INTERPRETER, program)
  abort "seed #{seed} fails in the interpreter:\n#{program}" unless expected.last.zero?

  modes = [QUICK_MODES[seed % 2], STRESS_MODES[seed % 2], *RARE_MODES.select { (seed % _2).zero? }.keys]
  commands = modes.map { [RbConfig.ruby, it] } + ARGV.drop(1).map { [it] }
  different = commands.find { run(it, program) != expected }
  abort "seed #{seed} differs with #{different.join(" ")}:\n#{shrink(program, different)}" if different
end
puts "#{seeds.size} programs agree"
