# Pathname is built in.
p Pathname("a/b/") + "../c", Pathname("/") + "../x", Pathname("a").join("/b", "c"), Pathname("x.tar.gz").sub_ext(".xz")
p Pathname("a/./b/../c//").cleanpath, Pathname("a/./b/../c//").cleanpath(true), Pathname("/a/b").descend.to_a
p Pathname("/a/b/c").relative_path_from("/a/d"), Pathname(__dir__).glob("pathname.*").map(&:extname)
