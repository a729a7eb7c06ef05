# Prints the commonest words in the files named on the command line, or in this one.
ARGV << __FILE__ if ARGV.empty?

counts = Hash.new(0)
ARGF.each_line { |line| line.scrub.downcase.scan(/[[:alpha:]]+/) { |word| counts[word] += 1 } }
counts.min_by(10) { |word, count| [-count, word] }.each { |word, count| puts format("%6d %s", count, word) }
