# The methods that `require "prism/prism"` gives Prism.
module Runtime
  module PrismExtension
    def self.install
      prism = Object.const_defined?(:Prism) ? Prism : Object.const_set(:Prism, Module.new)
      prism.const_set(:VERSION, -"1.8.1")
      prism.extend(self)
      prism::StringQuery.extend(Queries)
    end

    def parse(source, **options) = PrismRun.new(source, options, false).result(Prism::ParseResult, &:tree)
    def lex(source, **options) = PrismRun.new(source, options, true).result(Prism::LexResult, &:tokens)
    def parse_comments(source, **options) = PrismRun.new(source, options, false).comments
    def parse_success?(source, **options) = PrismRun.new(source, options, false).errors.empty?
    def parse_failure?(...) = !parse_success?(...)
    def profile(source, **options) = PrismRun.new(source, options, false) && nil

    def parse_lex(source, **options)
      PrismRun.new(source, options, true).result(Prism::ParseLexResult) { |run| [run.tree, run.tokens] }
    end

    def parse_file(path, **) = parse(PrismRun.read(path), filepath: path, **)
    def lex_file(path, **) = lex(PrismRun.read(path), filepath: path, **)
    def parse_lex_file(path, **) = parse_lex(PrismRun.read(path), filepath: path, **)
    def parse_file_comments(path, **) = parse_comments(PrismRun.read(path), filepath: path, **)
    def parse_file_success?(path, **) = parse_success?(PrismRun.read(path), filepath: path, **)
    def parse_file_failure?(...) = !parse_file_success?(...)
    def profile_file(path, **) = profile(PrismRun.read(path), filepath: path, **)

    # It stops after an `__END__` that is not in a literal.
    def parse_stream(stream, **options)
      source = "".b
      while (line = stream.gets)
        source << line.b
        break if line.chomp == "__END__" && parse_success?(source, **options)
      end
      parse(source, **options)
    end

    def dump(*, **) = raise(NotImplementedError, "Prism.dump needs the prism gem's own extension")
    alias dump_file dump

    module Queries
      def local?(text) = Primitive.prism_is_name(text, :local)
      def constant?(text) = Primitive.prism_is_name(text, :constant)
      def method_name?(text) = Primitive.prism_is_name(text, :method)
    end
  end
end
