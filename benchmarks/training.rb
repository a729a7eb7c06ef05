# What `cargo xtask dist` profiles, so that the Rust compiler learns which paths everyday Ruby takes: the standard
# library at work on this project's own files. Nothing is timed here.

require "rubygems"
%w[csv erb json logger optparse ostruct pp rdoc rexml/document securerandom stringio time uri yaml].each { require it }

ROOT = File.expand_path("..", __dir__)
Page = Struct.new(:name, :text, :words, keyword_init: true)
INDEX = ERB.new(<<~HTML, trim_mode: "-")
  <ul>
  <%- rows.each do |row| -%>
    <li><a href="<%= ERB::Util.h(row[:url]) %>"><%= row[:word] %></a> <%= format("%5.1f", row[:share]) %></li>
  <%- end -%>
  </ul>
HTML

def pages
  Dir.glob("{*,docs/*}.md", base: ROOT).map do |name|
    text = File.read(File.join(ROOT, name), encoding: "UTF-8")
    Page.new(name:, text:, words: text.scan(/\p{Alpha}{3,}/).map(&:downcase))
  end
end

def rows_of(page)
  page.words.tally.sort_by { |word, count| [-count, word] }.first(150).map do |word, count|
    url = URI.join("https://example.com/docs/", "#{page.name}?#{URI.encode_www_form(word:, count:)}").to_s
    { word:, count:, url:, share: 100.0 * count / page.words.size, seen: Time.at(count * 86_400).utc.iso8601 }
  end
end

def exchange(rows)
  JSON.parse(JSON.pretty_generate(rows), symbolize_names: true)
  YAML.unsafe_load(rows.to_yaml)
  Marshal.load(Marshal.dump(rows))
  CSV.parse(CSV.generate { |csv| rows.each { csv << it.values } }, converters: :numeric)
  REXML::Document.new(INDEX.result_with_hash(rows:)).get_elements("//a").map(&:text)
  rows.pretty_inspect
end

def serve(row, log)
  request = OpenStruct.new(row)
  OptionParser.new { it.on("--limit=N", Integer) }.parse(["--limit=#{request.count}"], into: request)
  raise KeyError, "no #{request.word}" if request.limit.odd?
  log.info { "#{SecureRandom.uuid} #{Time.parse(request.seen).strftime("%F %T")} #{URI(request.url).query}" }
rescue KeyError => error
  log.error(error)
end

log = Logger.new(StringIO.new)
pages.each do |page|
  RDoc::Markdown.parse(page.text[0, 3000]).accept(RDoc::Markup::ToHtml.new(RDoc::Options.new))
  rows = rows_of(page)
  exchange(rows)
  rows.each_slice(50).map { |part| Thread.new { part.each { serve(it, log) } } }.each(&:join)
end
Gem::Specification.sort_by(&:version).each(&:to_ruby)
