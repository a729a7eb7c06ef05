# Replacing a method warns only if its body is lost.
$VERBOSE = true
def Warning.warn(message, **) = puts(message[/method redefined.*/] || return)

class Sample
  def lost = 1
  def lost = 2

  def marked = 1
  alias marked marked
  def marked = 2
  def marked = 3

  def kept = 1
  alias other kept
  def kept = 2
  def other = 2

  def replaced = 1
  alias replaced lost

  def copied = 1
  define_method(:copy, instance_method(:copied))
  def copied = 2

  def hidden = 1
  private :hidden
  def hidden = 2

  def inherited_one = 1
end

Class.new(Sample) { alias renamed inherited_one }
class Sample
  def inherited_one = 2
end

module Tools
  def tool = 1
  module_function :tool
  module_function :tool
  def tool = 2

  module_function
  def helper = 1
  def helper = 2
  module_function :helper
end
