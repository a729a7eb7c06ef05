# How this Ruby was built and where it is installed.
module RbConfig
  TOPDIR = Primitive.library_prefix || File.dirname(Primitive.process_executable, 2)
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
    "host_vendor" => "pc",
    "target_vendor" => "pc",
    "target" => "$(host)",
    "build" => "$(host)",
    "build_cpu" => "$(host_cpu)",
    "build_os" => "$(host_os)",
    "host_alias" => "",
    "target_alias" => "",
    "platform" => "$(arch)",
    "prefix" => TOPDIR,
    "exec_prefix" => "$(prefix)",
    "bindir" => File.dirname(Primitive.process_executable),
    "libdirname" => "libdir",
    "libdir" => "$(prefix)/lib",
    "datarootdir" => "$(prefix)/share",
    "datadir" => "$(datarootdir)",
    "ridir" => "$(datarootdir)/ri",
    "localstatedir" => "$(prefix)/var",
    "mandir" => "$(datadir)/man",
    "sysconfdir" => "/etc",
    "includedir" => "$(prefix)/include",
    "rubyhdrdir" => "$(includedir)/ruby-$(ruby_version)",
    "rubyarchhdrdir" => "$(rubyhdrdir)/$(arch)",
    "sitehdrdir" => "$(rubyhdrdir)/site_ruby",
    "vendorhdrdir" => "$(rubyhdrdir)/vendor_ruby",
    "rubylibprefix" => "$(libdir)/ruby",
    "rubylibdir" => "$(rubylibprefix)/$(ruby_version)",
    "rubyarchdir" => "$(rubylibdir)/$(arch)",
    "archdir" => "$(rubyarchdir)",
    "topdir" => "#{TOPDIR}/lib/ruby/4.0.0/#{RUBY_PLATFORM}",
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
    "LIBPATHENV" => "LD_LIBRARY_PATH",
    "PRELOADENV" => "LD_PRELOAD",
    "THREAD_MODEL" => "pthread",
    "UNICODE_VERSION" => Encoding::UNICODE_VERSION.dup,
    "UNICODE_EMOJI_VERSION" => "17.0",
    "configure_args" => "",
    **Runtime::Toolchain::CONFIG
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

  # Replaces each `$(name)`, `$(name:old=new)` and `$$` in `text`, in place, as make would.
  def self.expand(text, config = CONFIG) = Runtime.expand_variables(text, config, [])

  # Sets a value and those made from it, and returns their names.
  def self.fire_update!(name, value, sources = MAKEFILE_CONFIG, config = CONFIG)
    return if sources[name] == value

    sources[name] = value
    changed = [name]
    changed.each do |used|
      changed.concat(sources.select { |_, text| text.include?("$(#{used})") || text.include?("${#{used}}") }.keys - changed)
    end
    changed.each { |key| config[key] = sources[key].dup }.each { |key| expand(config[key], config) }
  end

  def self.ruby = File.join(CONFIG["bindir"], CONFIG["ruby_install_name"])
end

class Object
  CROSS_COMPILING = nil
end

module Runtime
  # `open` has the names being expanded, which stay as they are.
  def self.expand_variables(text, config, open)
    return text unless text.include?("$")

    expanded = text.gsub(/\$\$|\$[({]([^(){}]+)[)}]/) do |reference|
      next "$" if reference == "$$"

      name, _, rule = reference[2..-2].partition(":")
      next reference if !config[name] || open.include?(name)

      value = expand_variables(config[name].dup, config, [*open, name])
      old, _, new = rule.partition("=")
      rule.empty? ? value : value.gsub(/#{Regexp.escape(old)}(?!\S)/) { new }
    end
    expanded == text ? text : text.replace(expanded)
  end
end
