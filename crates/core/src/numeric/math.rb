# Math's constants. Its functions are in math.rs.
module Math
  PI = 3.141592653589793
  E = 2.718281828459045

  class DomainError < StandardError
  end
end
