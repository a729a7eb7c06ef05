# no-gc-stress
require "rbconfig"

path = File.join(ENV.fetch("TMPDIR", "/tmp"), "balas-profile-#{$$}.json")
program = <<~RUBY
  def spin = (1..1000).sum { it.to_s.size }
  def outer = Fiber.new { spin }.resume + spin
  Thread.new { outer until Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) > 0.3 }.join
RUBY
table = IO.popen([RbConfig.ruby, "--profile=#{path}", "-e", program, { err: %i[child out] }], &:read)
profile = eval(File.read(path))
File.delete(path)

names = profile[:shared][:frames].map { it[:name] }
samples, weights = profile[:profiles][0].values_at(:samples, :weights)
p $?.success?, table.lines[1], table.lines.size <= 12, samples.size == weights.size
p samples.any? { |stack| stack.map { names[it][/\w+\z/] }.each_cons(2).include?(%w[outer spin]) }
p IO.popen([RbConfig.ruby, "--profile=#{path}/none", "-e", "puts 1", { err: %i[child out] }], &:read).sub(path, "")
