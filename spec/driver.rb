# Runs one spec file for `cargo xtask spec`: driver.rb SPEC_FILE JOURNAL [SKIPPED_EXAMPLE...]
# Each result reaches the journal at once, so it counts even if the process dies later.
require "mspec/utils/script"
require "mspec"

class SpecJournal
  def initialize(path)
    @file = File.open(path, "wb")
    @pid = Process.pid
  end

  def before(state)
    @ran = @failed = false
    record "start", state.description
  end

  def example(_state, _block) = @ran = true

  def exception(failure)
    @failed = true
    record "fail", failure.description, "\n", failure.message, "\n", failure.backtrace
  end

  def after(_state)
    record "pass" if @ran && !@failed
  end

  def finish = record("finish")

  private

  # A child that a spec forked must not report the remaining examples a second time.
  def record(kind, *texts)
    return unless Process.pid == @pid

    @file.write(kind, " ", *texts, "\0\n")
    @file.flush
  end
end

MSpec.register_files [ARGV.shift]
journal = SpecJournal.new(ARGV.shift)
MatchFilter.new(:exclude, *ARGV.shift(ARGV.size)).register
%i[before example exception after finish].each { |event| MSpec.register event, journal }
MSpec.process
