# Groups of threads. A thread knows its group, so a group keeps no list.
class ThreadGroup
  Default = new

  def list = Thread.list.select { |thread| equal?(thread.group) }
  def enclosed? = !!@enclosed

  def enclose
    @enclosed = true
    self
  end

  def add(thread)
    { "to" => self, "from" => thread.group }.each do |direction, group|
      raise ThreadError, "can't move #{direction} the frozen thread group" if group&.frozen?
      raise ThreadError, "can't move #{direction} the enclosed thread group" if group&.enclosed?
    end
    thread.__send__(:__join_group, self)
  end
end
