# no-gc-stress
Warning[:experimental] = false
begin
  [].frist
rescue NameError => error
  p error.corrections, error.original_message
end

p Ractor.new { [require("erb"), require("observer")] }.value
p Ractor.new { require "base64" }.value
