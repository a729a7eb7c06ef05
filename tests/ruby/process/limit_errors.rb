# A failed call on a resource limit says which call it was.
[-> { Process.getrlimit(99) }, -> { Process.setrlimit(99, 0) }].each do |attempt|
  attempt.call
rescue Errno::EINVAL => error
  puts error.message
end
