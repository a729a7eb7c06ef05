# Runaway recursion raises SystemStackError, which a bare rescue does not catch, and the program goes on. (no-gc-stress)
def plain(n) = plain(n + 1) + 1
def through_block(n) = [n].each { through_block(_1 + 1) }
def through_send(n) = send(:through_send, n + 1)
def through_native(n) = [n, n].sort_by { through_native(_1) }
def depth(n) = n.zero? ? 0 : depth(n - 1) + 1

def attempt(name)
  begin
    send(name, 0)
  rescue
    "caught by a bare rescue"
  end
rescue SystemStackError => e
  e.message
end

%i[plain through_block through_send through_native].each do |name|
  results = [attempt(name), Thread.new { attempt(name) }.value, Fiber.new { attempt(name) }.resume]
  puts "#{name}: #{results.uniq.join(' | ')}"
end
p SystemStackError.superclass
p depth(9_000)
