# Enumerators over several sources: one after another, or in every combination.
class Enumerator
  def self.product(*sources, **keywords, &block)
    product = Product.new(*sources, **keywords)
    return product unless block

    product.each(&block)
    nil
  end

  class Chain < Enumerator
    undef feed, next, next_values, peek, peek_values

    def initialize(*sources)
      @sources = sources
      @reached = 0
      self
    end

    def initialize_copy(original) = Runtime.copy_sources(original, self, "chain")

    def each(*arguments, &block)
      return arguments.empty? ? self : Runtime.enumerator(self, :each, *arguments) unless block

      Runtime.sources_of(self, "chain").each_with_index do |source, index|
        @reached = index + 1
        source.each(*arguments, &block)
      end
      self
    end

    def size
      Runtime.sources_of(self, "chain").sum do |source|
        size = Runtime.size_of(source)
        Primitive.is_a(size, Integer) ? size : (return size)
      end
    end

    def rewind
      Runtime.rewind_all(Runtime.sources_of(self, "chain").first(@reached || 0))
      @reached = 0
      self
    end

    def inspect = Runtime.describe_enumerator(self, @sources) { @sources.inspect }
  end

  class Product < Enumerator
    undef feed, next, next_values, peek, peek_values

    def initialize(*sources, **keywords)
      raise ArgumentError, "unknown keywords: #{keywords.keys.map(&:inspect).join(", ")}" unless keywords.empty?

      @sources = sources
      self
    end

    def initialize_copy(original) = Runtime.copy_sources(original, self, "product")

    def each(&block)
      return Runtime.sized_enumerator(self, :each) unless block

      Runtime.each_product(Runtime.sources_of(self, "product"), [], block)
      self
    end

    def size
      sizes = Runtime.sources_of(self, "product").map do |source|
        size = Runtime.size_of(source)
        Primitive.identical(size, 0) ? (return 0) : size
      end
      sizes.inject(1, :*) if sizes.all? { |size| Primitive.is_a(size, Integer) || Float::INFINITY.eql?(size) }
    end

    def rewind
      Runtime.rewind_all(Runtime.sources_of(self, "product").reverse)
      self
    end

    def inspect = Runtime.describe_enumerator(self, @sources) { @sources.inspect }
  end
end

module Runtime
  def self.chain(*sources)
    chain = Enumerator::Chain.new(*sources)
    sources.any?(Enumerator::Lazy) ? lazy(chain) : chain
  end

  def self.sources_of(enumerator, kind)
    Primitive.field_of(enumerator, :sources) || raise(ArgumentError, "uninitialized #{kind}")
  end

  def self.copy_sources(original, copy, kind)
    return copy if Primitive.identical(original, copy)

    Primitive.check_copyable(original, copy)
    Primitive.set_field_of(copy, :sources, sources_of(original, kind))
    copy
  end

  def self.rewind_all(sources) = sources.reverse_each { |source| Primitive.call_if_present(source, :rewind, nil) }

  def self.each_product(sources, prefix, block)
    return block.call(prefix) if prefix.length == sources.length

    sources[prefix.length].each_entry { |element| each_product(sources, [*prefix, element], block) }
  end
end
