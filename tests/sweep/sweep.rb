# Calls every core method with hostile values, and prints each call that crashes or hangs.
#
#   sweep.rb FOLDER SEED CALLS SHARE [PATTERN]
#
# Each method gets a process, and in it CALLS calls for each receiver. One method in SHARE is swept, of those whose
# names match PATTERN. FOLDER is an empty one to work in. Any exception is a good enough answer.

require_relative "values"

# These signal, spawn, end or confine the process, wait as long as they are told to, pass raw memory to the system,
# or hook into the sweep itself.
LEFT_OUT = Regexp.union(
  /\A(Process|Signal|RubyVM|Ractor)\b/,
  /\AKernel[.#](`|abort|exec|exit!|fork|select|sleep|spawn|syscall|system|trap)\z/,
  /\A(IO\.(popen|select)|IO#(ioctl|fcntl|wait.*)|File\.mkfifo|Dir\.(chroot|fchdir))\z/,
  /\AThread(\.(stop|exit|kill)|::Mutex#sleep|::ConditionVariable#wait)\z|\A(GC\.stress=|Binding#irb)\z/,
  /\A(TracePoint\.trace|Kernel[.#]set_trace_func)\z/
)
# These walk a range that they are given.
WALKS = /\A(Set\b|Enumerator\.product|Thread::Queue|Kernel[.#]Array|\w+#(to_set|values_at))/
CPU_SECONDS = 5
IDLE_SECONDS = 30
MEMORY = 1 << 30

Piece = Data.define(:source, :make) do
  def self.of(source, code = source) = new(source, TOPLEVEL_BINDING.eval("-> { #{code} }"))
end

Call = Data.define(:receiver, :name, :arguments, :keyword, :block) do
  def to_s
    list = [name.inspect, *arguments.map(&:source)]
    list[-1] = "#{keyword}: #{list[-1]}" if keyword
    "(#{receiver.source}).__send__(#{list.join(", ")}) #{block&.source}"
  end

  # Whether the method accepted the arguments.
  def run
    $subjects, $turns = [], 0
    subject, *values = [receiver, *arguments].map { it.make.call }
    $subjects = [subject, *values]
    keywords = keyword ? { keyword => values.pop } : {}
    body = block&.make&.call
    counted = body && proc { |*yielded| take_turn || body.call(*yielded) }
    result = subject.__send__(name, *values, **keywords, &counted)
    Enumerator === result ? [result.size, result.first(2)] : (result.inspect if small?(result))
    true
  rescue Exception => error
    !(TypeError === error || ArgumentError === error || NoMethodError === error)
  ensure
    $subjects.each { it.close rescue nil if File === it }
  end

  private def small?(result)
    case result
    when String then result.bytesize < 10_000
    when Array, Hash, Integer, IO::Buffer then result.size < 1000
    else true
    end
  end
end

class Sweep
  VALUES = ARGUMENTS.map { Piece.of(it) }
  BODIES = BLOCKS.map { Piece.of(it, "proc #{it}") }

  def initialize(seed, calls)
    @seed, @calls = seed, calls
    # Shared with the children, which may close any descriptor.
    @progress = File.open("progress", "w+") { |file| IO::Buffer.map(file.tap { it.truncate(4096) }) }
  end

  # The receivers of each core method, by its name.
  def targets
    modules = ObjectSpace.each_object(Module).select { it.name&.match?(/\A[A-Z]\w*(::[A-Z]\w*)*\z/) && core?(it) }.sort_by(&:name)
    modules.reject! { it < SystemCallError && it != Errno::ENOENT }
    blanks = modules.grep(Class).map { "#{it}.allocate" }
    found = Hash.new { |table, key| table[key] = [] }
    (RECEIVERS + blanks).each { |source| note(found, source) { true } }
    # A module's other methods would change it, and the sweep with it.
    modules.each { |mod| note(found, mod.name) { it.owner.singleton_class? || it.name == :new } }
    found.reject { |(label, _), _| label.match?(LEFT_OUT) }
  end

  # What went wrong in sweeping one method, if anything did.
  def check(label, name, receivers)
    Dir.mkdir(folder = "#{@folders = @folders.to_i + 1}")
    child = fork do
      confine(folder)
      receivers.each_with_index { |receiver, index| exercise(label, name, receiver, Random.new(@seed + index + label.sum)) }
      exit!(0)
    end
    status = wait(child)
    return if status.success?

    call = @progress.get_string(8, @progress.get_value(:u32, 4))
    reason = File.binread("#{folder}.log")[/.*(panicked|\[BUG\]).*\n.*/]&.tr("\n", " ")
    ending = [Signal.list["XCPU"], Signal.list["KILL"]].include?(status.termsig) ? "hang" : reason || status
    "#{label}: #{ending}\n  #{call}"
  end

  private

  def core?(mod) = !Object.const_source_location(mod.name)&.first&.start_with?(__dir__)

  def note(found, source)
    receiver = Piece.of(source)
    subject = receiver.make.call
    return unless Kernel === subject

    (subject.methods + subject.private_methods).each do |name|
      method = Kernel.instance_method(:method).bind_call(subject, name)
      next if method.source_location&.first&.start_with?(__dir__) || !yield(method)

      owner = method.owner
      label = owner.singleton_class? ? "#{owner.attached_object}.#{name}" : "#{owner}##{name}"
      label = label.sub(/#<.*>/, subject.class.name)
      # A label names one of the method's owners, so others that are left out must not slip in by inheritance.
      next if "#{subject.class}#".match?(LEFT_OUT) || source.match?(LEFT_OUT)

      found[[label, name]] << receiver unless Kernel.private_method_defined?(name) && owner == Kernel &&
                                              !name.start_with?("initialize") && source != "Object.new"
    end
  rescue TypeError, NoMethodError, NameError
    nil
  end

  def confine(folder)
    [$stdout, $stderr].each { it.reopen("#{folder}.log", "a") }
    $stdin.reopen("#{folder}.log")
    Dir.chdir(ENV["HOME"] = File.expand_path(folder))
    Signal.trap("XFSZ", "IGNORE")
    { AS: MEMORY, FSIZE: 1 << 24, CORE: 0 }.each { |resource, limit| Process.setrlimit(resource, limit) }
  end

  # Starts from arguments that the method has accepted, so that later ones are reached too.
  def exercise(label, name, receiver, random)
    values = label.match?(WALKS) ? VALUES.drop(ENDLESS.size) : VALUES
    # Reading one never comes to an end, on CRuby either.
    values = values.reject { it.source.start_with?("Liar") } if label == "IO.copy_stream"
    accepted = [[]]
    @calls.times do |turn|
      arguments = accepted.sample(random:).dup
      random.rand(1..2).times { arguments[random.rand(0..arguments.size)] = values.sample(random:) } if turn > 1
      keyword = KEYWORDS.sample(random:) if arguments.any? && random.rand(6).zero?
      call = Call.new(receiver, name, arguments, keyword, (BODIES.sample(random:) if turn.odd?))
      announce(call.to_s)
      accepted << arguments if call.run && arguments.size < 7 && !keyword
    end
  end

  def announce(text)
    @progress.set_value(:u32, 0, @progress.get_value(:u32, 0) + 1)
    @progress.set_value(:u32, 4, @progress.set_string(text, 8))
    spent = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :second)
    Process.setrlimit(:CPU, spent + CPU_SECONDS, Process.getrlimit(:CPU).last)
  end

  def wait(child)
    waiter = Process.detach(child)
    loop do
      before = @progress.get_value(:u32, 0)
      return waiter.value if waiter.join(IDLE_SECONDS)

      Process.kill(:KILL, child) if @progress.get_value(:u32, 0) == before
    end
  end
end

folder, seed, calls, share, pattern = ARGV.slice!(0..)
$VERBOSE = nil
$stdout.sync = true
Dir.chdir(folder)
sweep = Sweep.new(Integer(seed), Integer(calls))
random = Random.new(Integer(seed))
chosen = sweep.targets.select { |(label, _), _| label.match?(pattern || "") && random.rand(Integer(share)).zero? }
faults = chosen.count do |(label, name), receivers|
  # Kernel's methods have every receiver.
  sweep.check(label, name, receivers.sample(16, random:))&.tap { puts it }
end
puts "#{faults} of #{chosen.size} methods crashed or hung"
exit faults.zero? && chosen.any?
