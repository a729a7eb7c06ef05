def Warning.warn(message, **) = puts(message[/warning: (.*)/, 1])

digits = /\d*/
p "12a"[/#{digits}*/], "12a"[Regexp.new("(?i:\\d+)?")]
$VERBOSE = true
p "12a"[/#{digits}+/], "12a"[Regexp.new("(?:\\d*)*")]
