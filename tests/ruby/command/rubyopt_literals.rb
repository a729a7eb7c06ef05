# RUBYOPT can ask where a frozen literal was made.
options = { "RUBYOPT" => "--enable-frozen-string-literal --debug-frozen-string-literal" }
system(options, RbConfig.ruby, "-e", "begin; 'a' << 'b'; rescue => error; puts error.message; end")
