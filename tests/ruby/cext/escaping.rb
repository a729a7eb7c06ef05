#: erb/escape and cgi/escape.
require "erb/util"
require "cgi/escape"

p ERB::Util.html_escape(%(<a href="é">'&')), ERB::Util.html_escape(12), ERB::Util.html_escape("<" * 400).size
p CGI.escapeHTML("1 < 2"), CGI.unescapeHTML("&lt;&#233;&#x41;"), CGI.escape("é &"), CGI.unescape("%C3%A9+%26")
