# Keeping the elements that a block picks.
class Array
  def select
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    result = []
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      Primitive.array_push(result, element) if yield element
      index += 1
    end
    result
  end
  alias filter select

  def reject
    return Runtime.sized_enumerator(self, :reject) unless block_given?

    result = []
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      Primitive.array_push(result, element) unless yield element
      index += 1
    end
    result
  end

  def select!(&)
    return Runtime.sized_enumerator(self, Primitive.callee) unless block_given?

    self if Runtime.sieve_array(self, true, &)
  end
  alias filter! select!

  def keep_if(&)
    return Runtime.sized_enumerator(self, :keep_if) unless block_given?

    Runtime.sieve_array(self, true, &)
    self
  end

  def reject!(&)
    return Runtime.sized_enumerator(self, :reject!) unless block_given?

    self if Runtime.sieve_array(self, false, &)
  end

  def delete_if(&)
    return Runtime.sized_enumerator(self, :delete_if) unless block_given?

    Runtime.sieve_array(self, false, &)
    self
  end

  def take_while
    return Runtime.enumerator(self, :take_while) unless block_given?

    index = 0
    index += 1 while index < Primitive.array_length && yield(Primitive.array_at(index))
    Primitive.array_take(index)
  end

  def drop_while
    return Runtime.enumerator(self, :drop_while) unless block_given?

    index = 0
    index += 1 while index < Primitive.array_length && yield(Primitive.array_at(index))
    Primitive.array_drop(index)
  end

  def uniq
    return Primitive.array_uniq unless block_given? && Primitive.array_length > 1

    seen = {}
    result = []
    index = 0
    while index < Primitive.array_length
      element = Primitive.array_at(index)
      Primitive.array_push(result, element) if Primitive.hash_add(seen, yield(element))
      index += 1
    end
    result
  end

  # A subclass's `uniq` is not to be called.
  alias __uniq uniq
  private :__uniq

  def uniq!(&)
    Primitive.check_frozen
    unique = __uniq(&)
    Primitive.array_replace(unique) unless Primitive.length_of(unique) == Primitive.array_length
  end
end

module Runtime
  # Keeps in place the elements for which the block's truth is `keep`, and tells whether any went.
  # If the block leaves early, the elements it has not judged stay.
  def self.sieve_array(array, keep)
    Primitive.check_frozen_object(array)
    read = written = 0
    begin
      while read < Primitive.length_of(array)
        element = Primitive.element_of(array, read)
        if yield(element) ? keep : !keep
          Primitive.store_element(array, written, element) if written < read
          written += 1
        end
        read += 1
      end
    ensure
      Primitive.remove_elements(array, written, read) if written < read
    end
    written < read
  end
end
