p(/\A(a+)+\z/.match?("a" * 200 + "!"), Regexp.linear_time?(/(a|b)*/), Regexp.linear_time?(/(a)\1/))
p((Regexp.new('\A(a*)*\1\z', timeout: 0.01).match?("a" * 60 + "!") rescue $!.class))
p Fiber.new { Regexp.new("(" * 300 + "a" + ")" * 300).match("a").size }.resume
