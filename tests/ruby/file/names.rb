# Computing names, and finding files by pattern.
p File.join("a/", "/b", ["c", ""]), File.basename("x/y.tar.gz", ".*"), File.extname(".rc"), File.split("/a/b/")
p File.expand_path("../c", "/a/b"), File.dirname("a/b/c", 2), File.fnmatch?("**/*.{c,h}", "a/b.h", File::FNM_PATHNAME | File::FNM_EXTGLOB)

root = "#{ENV.fetch("TMPDIR", "/tmp")}/balas-names-#{Process.pid}"
Dir.mkdir(root)
Dir.chdir(root) do
  %w[lib lib/deep .git].each { Dir.mkdir(it) }
  %w[a.rb lib/b.rb lib/deep/c.rb .git/d.rb].each { File.write(it, it) }
  File.symlink("lib", "link")
  p Dir["**/*.rb"], Dir["*/"], Dir.glob("{lib/*,a}.rb"), Dir.children(".").sort, Dir.open("lib/deep", &:children)
  p File.stat("link").directory?, File.lstat("link").ftype, File.identical?("link", "lib"), File.size?("a.rb")
ensure
  Dir.glob("**/*", File::FNM_DOTMATCH).reverse_each { File.lstat(it).directory? ? it == "." || Dir.rmdir(it) : File.delete(it) }
end
p Dir.empty?(root), Dir.rmdir(root)
