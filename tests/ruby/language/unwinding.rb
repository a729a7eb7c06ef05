def returns
  [1, 2].each do |number|
    yield number
    return :early
  ensure
    puts "inner #{number}"
  end
ensure
  puts "outer"
end
p returns { next }, returns { break :broken }

attempts = 0
begin
  attempts += 1
  raise IOError, "attempt #{attempts}" if attempts < 3
rescue ArgumentError, *[IOError] => error
  puts $!.message
  retry
else
  p $!
ensure
  puts "done"
end

begin
  begin
    raise "first"
  rescue
    [1].each do
      raise "second"
    rescue
      break
    end
    p $!
    raise TypeError, "third"
  end
rescue TypeError => error
  p error, error.cause
end
p $!

count = 0
result = while true
  begin
    count += 1
    redo if count == 1
    next if count == 2
    break count
  ensure
    print count, " "
  end
end
p result

p catch(:found) { loop { begin; throw :found, 5; ensure; puts "passing"; end } }
p((1..8).select { |number| true if (number == 2)..(number == 4) })

def orphan = proc { return }
begin
  orphan.call
rescue LocalJumpError => error
  p error.reason
end

# A call that raises leaves the variable that was waiting for its result alone.
def refuse = raise("no")
def keeps_old_value
  value = 1
  value = refuse
rescue RuntimeError
  value
end
p keeps_old_value
