# How mkmf builds extensions: with the system's compiler, upstream's headers and none of CRuby's libruby.
module Runtime
  module Toolchain
    SPECIAL = " \t!\"\#$&'()*;<>?[\\]`{|}~".chars.freeze

    CONFIG = {
      "CC" => "cc", "CXX" => "c++", "CPP" => "$(CC) -E", "AR" => "ar", "ARFLAGS" => "rc ", "RANLIB" => "ranlib",
      "NM" => "nm", "STRIP" => "strip -S -x", "PKG_CONFIG" => "pkg-config", "GCC" => "yes", "GNU_LD" => "yes",
      "CC_VERSION" => "$(CC) --version", "CC_WRAPPER" => "", "ASMEXT" => "S",

      "optflags" => "-O3 -fno-fast-math", "debugflags" => "-g", "warnflags" => "-Wall", "hardenflags" => "",
      "cflags" => "$(optflags) $(debugflags) $(warnflags)", "cxxflags" => "$(optflags) $(debugflags)", "cppflags" => "",
      "CFLAGS" => "$(cflags)", "CXXFLAGS" => "$(cxxflags)",
      # The prefix has the headers of OpenSSL, libyaml and libffi.
      "CPPFLAGS" => "-I#{Toolchain.shell_word(RbConfig::TOPDIR)}/include $(DEFS) $(cppflags)",
      "CCDLFLAGS" => "-fPIC", "DEFS" => "", "ARCH_FLAG" => "", "WERRORFLAG" => "-Werror",
      "OUTFLAG" => "-o ", "COUTFLAG" => "-o ", "CSRCFLAG" => "", "CPPOUTFILE" => "-o conftest.i",

      # A process has one libssl, which must be the one that the standard library was built for. An old-style search
      # path also holds for the libraries that an extension's libraries need.
      "LDFLAGS" => "-L. -Wl,--disable-new-dtags", "DLDFLAGS" => "", "EXTDLDFLAGS" => "", "STATIC" => "",
      "LDSHARED" => "$(CC) -shared", "LDSHAREDXX" => "$(CXX) -shared", "DLDSHARED" => "$(CC) -shared",
      "LIBPATHFLAG" => "-L%1$-s", "RPATHFLAG" => "-Wl,-rpath,%1$-s", "LINK_SO" => "\n$(POSTLINK)", "POSTLINK" => ":",
      "LIBS" => "-lm -lpthread", "DLDLIBS" => "-lc", "MAINLIBS" => "", "SOLIBS" => "", "COMMON_LIBS" => "",
      "COMMON_HEADERS" => "", "COMMON_MACROS" => "", "EXPORT_PREFIX" => "",
      "LIBRUBY" => "$(LIBRUBY_SO)", "LIBRUBY_SO" => "libruby.so.$(RUBY_API_VERSION)", "LIBRUBY_A" => "libruby-static.a",
      "LIBRUBYARG" => "", "LIBRUBYARG_SHARED" => "", "LIBRUBYARG_STATIC" => "", "LIBRUBY_RELATIVE" => "no",

      "SHELL" => "/bin/sh", "NULLCMD" => ":", "RM" => "rm -f", "RMALL" => "rm -fr", "CP" => "cp", "LN_S" => "ln -s",
      "RMDIRS" => "rmdir --ignore-fail-on-non-empty -p", "MAKEDIRS" => "mkdir -p", "TOUCH" => "touch",
      "INSTALL" => "install -c", "INSTALL_PROGRAM" => "$(INSTALL)", "INSTALL_SCRIPT" => "$(INSTALL)",
      "INSTALL_DATA" => "$(INSTALL) -m 644", "SET_MAKE" => "", "MKMF_VERBOSE" => "0", "CLEANFILES" => ""
    }.freeze

    def self.shell_word(path) = path.each_char.map { |char| SPECIAL.include?(char) ? "\\#{char}" : char }.join

    # mkmf learns what Ruby has by linking small programs, and nothing links against an executable. So it gets a
    # libruby of empty symbols, exactly those that this executable exports. Extensions themselves need none.
    def self.prepare
      require "tmpdir"
      folder, maker = Dir.mktmpdir("balas-libruby"), Process.pid
      at_exit { FileUtils.remove_entry(folder) if Process.pid == maker }
      library = File.join(folder, "libruby.o")
      RbConfig::CONFIG["LIBRUBYARG"] = library if assemble(exports, library)
    rescue Errno::ENOENT
      # There is no compiler. mkmf says so if it needs one.
    end

    def self.exports
      IO.popen(["nm", "--dynamic", "--defined-only", "--format=posix", "/proc/#{Process.pid}/exe"], &:readlines)
        .map { |line| line.split.first }.grep(/\A(?:rb|ruby|onig|st_)\w+\z/i)
    end

    def self.assemble(symbols, output)
      IO.popen(["cc", "-c", "-Wa,--noexecstack", "-x", "assembler", "-o", output, "-"], "w") do |assembler|
        symbols.each { |symbol| assembler.puts ".globl #{symbol}", "#{symbol}: .quad 0" }
      end
      $?.success?
    end
  end
end
