puts "Hello from #{RUBY_DESCRIPTION}"
