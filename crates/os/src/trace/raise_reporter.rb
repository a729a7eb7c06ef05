# What `$DEBUG` prints when an exception is raised.
module Runtime
  RAISE_REPORTER = TracePoint.new(:raise) do |event|
    error = event.raised_exception
    next if SystemExit === error

    place = error.backtrace_locations&.first
    $stderr.write("Exception '#{error.class}'#{" at #{place.path}:#{place.lineno}" if place} - #{error.message.chomp}\n")
  rescue StandardError
    nil
  end

  def self.report_raises(on) = on ? RAISE_REPORTER.enable : RAISE_REPORTER.disable
end
