# How this Ruby was built and where it is installed.
module RbConfig
  TOPDIR = Primitive.stdlib_prefix || File.dirname(Primitive.process_executable, 2)
  DESTDIR = ""

  MAKEFILE_CONFIG = {
    "DESTDIR" => "",
    "MAJOR" => RUBY_VERSION.split(".")[0],
    "MINOR" => RUBY_VERSION.split(".")[1],
    "TEENY" => RUBY_VERSION.split(".")[2],
    "PATCHLEVEL" => RUBY_PATCHLEVEL.to_s,
    "RUBY_PROGRAM_VERSION" => RUBY_VERSION,
    "RUBY_API_VERSION" => "$(MAJOR).$(MINOR)",
    "ruby_version" => "$(RUBY_API_VERSION).0",
    "RUBY_BASE_NAME" => "ruby",
    "RUBY_SO_NAME" => "ruby",
    "RUBY_INSTALL_NAME" => File.basename(Primitive.process_executable),
    "ruby_install_name" => "$(RUBY_INSTALL_NAME)",
    "arch" => RUBY_PLATFORM,
    "sitearch" => "$(arch)",
    "host_cpu" => RUBY_PLATFORM.split("-")[0],
    "host_os" => "linux-gnu",
    "host" => "$(host_cpu)-pc-$(host_os)",
    "target_cpu" => "$(host_cpu)",
    "target_os" => "linux",
    "build" => "$(host)",
    "prefix" => TOPDIR,
    "exec_prefix" => "$(prefix)",
    "bindir" => File.dirname(Primitive.process_executable),
    "libdirname" => "libdir",
    "libdir" => "$(prefix)/lib",
    "datadir" => "$(prefix)/share",
    "mandir" => "$(datadir)/man",
    "sysconfdir" => "/etc",
    "includedir" => "$(prefix)/include",
    "rubyhdrdir" => "$(includedir)/ruby-$(ruby_version)",
    "rubyarchhdrdir" => "$(rubyhdrdir)/$(arch)",
    "rubylibprefix" => "$(libdir)/ruby",
    "rubylibdir" => "$(rubylibprefix)/$(ruby_version)",
    "rubyarchdir" => "$(rubylibdir)/$(arch)",
    "archdir" => "$(rubyarchdir)",
    "topdir" => "$(rubyarchdir)",
    "sitedir" => "$(rubylibprefix)/site_ruby",
    "sitelibdir" => "$(sitedir)/$(ruby_version)",
    "sitearchdir" => "$(sitelibdir)/$(sitearch)",
    "vendordir" => "$(rubylibprefix)/vendor_ruby",
    "vendorlibdir" => "$(vendordir)/$(ruby_version)",
    "vendorarchdir" => "$(vendorlibdir)/$(sitearch)",
    "ENABLE_SHARED" => "yes",
    "CROSS_COMPILING" => "no",
    "EXEEXT" => "",
    "OBJEXT" => "o",
    "LIBEXT" => "a",
    "DLEXT" => "so",
    "SOEXT" => "so",
    "PATH_SEPARATOR" => ":",
    "LIBPATHENV" => "LD_LIBRARY_PATH"
  }.transform_values(&:dup)

  CONFIG = MAKEFILE_CONFIG.transform_values { |value| RbConfig.expand(value.dup, MAKEFILE_CONFIG) }

  SIZEOF = {
    "_Bool" => 1, "short" => 2, "int" => 4, "long long" => 8, "float" => 4, "double" => 8, "intmax_t" => 8,
    **[8, 16, 32, 64, 128].flat_map { |bits| [["int#{bits}_t", bits / 8], ["uint#{bits}_t", bits / 8]] }.to_h,
    **%w[long void* size_t ssize_t ptrdiff_t intptr_t uintptr_t off_t time_t clock_t].to_h { |name| [name, 0.size] }
  }.freeze

  LIMITS = {
    "CHAR" => 8, "SHRT" => 16, "INT" => 32, "LONG" => 0.size * 8, "LLONG" => 64, "INTMAX" => 64, "INTPTR" => 0.size * 8,
    "INT8" => 8, "INT16" => 16, "INT32" => 32, "INT64" => 64
  }.each_with_object({ "FIXNUM_MIN" => -2**62, "FIXNUM_MAX" => 2**62 - 1, "SIZE_MAX" => 256**0.size - 1 }) do |(name, bits), all|
    all.update("#{name}_MIN" => -2**(bits - 1), "#{name}_MAX" => 2**(bits - 1) - 1, "U#{name}_MAX" => 2**bits - 1)
  end.freeze

  # Replaces each `$(name)` in `text`, in place.
  def self.expand(text, config = CONFIG)
    expanded = text.gsub(/\$[({](\w+)[)}]/) do |reference|
      name = reference[2..-2]
      config[name] ? expand(config[name].dup, config.except(name)) : reference
    end
    expanded == text ? text : text.replace(expanded)
  end

  def self.ruby = File.join(CONFIG["bindir"], CONFIG["ruby_install_name"])
end
