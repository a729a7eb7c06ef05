# Putting off RubyGems until it could change what `require` loads.
module Runtime
  module Gems
    LOCK = Thread::Mutex.new

    # `Kernel#require` until RubyGems replaces it. Aliases and Method objects from that time still come here.
    def self.require(name)
      return @require.call(name) if @require
      return false if LOADER.provided?(name)
      return require(name) if Prelude.load_before(File.path(name))

      LOADER.require(name) do |path|
        next unless decide?(name, path)

        # The constant's autoload comes back here, and keeps other threads from seeing half of it.
        Prelude.load(:Gem)
        LOCK.synchronize { load unless @require }
        return name != "rubygems" && require(name)
      end
    end

    # Whether RubyGems, though not loaded yet, must decide what `name` means. The load path has it at `path`.
    def self.decide?(name, path)
      return false if LOCK.owned?
      return !name.start_with?("/", "./", "../", "~") unless path
      return true if name == "rubygems"

      Library.include?(path) && !name.start_with?("/") && superseded?(name)
    end

    def self.load
      earlier = LOADER.features.select { |path| Library.include?(path) }
      Kernel.remove_method(:gem) if Kernel.private_method_defined?(:gem)
      wrapper = put_require(kernel_require)
      LOADER.require("rubygems")
      LOADER.require("bundled_gems")
      activate_default_gems(earlier)
      @require = put_require(kernel_require).bind(Object.new)
      # A program's own version was written to go round RubyGems's.
      put_require(wrapper) if wrapper.source_location
    end

    # Kernel's own, behind any that are prepended.
    def self.kernel_require
      method = Kernel.instance_method(:require)
      method = method.super_method until method.owner == Kernel
      method
    end

    # A method that was defined this way can be replaced without a warning.
    def self.put_require(method)
      Kernel.__send__(:private, Kernel.define_method(:require, method))
      method
    end

    # As RubyGems would have when it saw these files required, so that no other version is mixed with them.
    def self.activate_default_gems(paths)
      files = paths.map { |path| Library.file_at(path) }
      files.filter_map { |file| Gem.find_default_spec(file) }.uniq(&:name).each do |spec|
        spec.activate unless Gem.loaded_specs.key?(spec.name) || defined?(Bundler)
      end
    end

    # Whether `name` may belong to a default gem of which another version is installed.
    def self.superseded?(name)
      @superseded ||= superseded_specifications
      @superseded == :unknown || @superseded.any? { |text| text.include?(name.b) }
    end

    def self.superseded_specifications
      # A packager's file may put gems anywhere.
      return :unknown if LOADER.resolve("rubygems/defaults/operating_system")

      defaults = "#{Library::PREFIX}/lib/ruby/gems/4.0.0/specifications/default"
      installed = homes.flat_map { |home| children("#{home}/specifications") }.to_h { |file| [gem_name(file), true] }
      children(defaults).select { |file| installed[gem_name(file)] }.map do |file|
        File.binread("#{defaults}/#{file}").each_line.select { |line| line.start_with?("  s.files") }.join
      end
    end

    # Every folder that could be in `Gem.path`.
    def self.homes
      home = (Dir.home rescue nil)
      [
        *ENV["GEM_PATH"]&.split(":"), ENV["GEM_HOME"], ENV["GEM_VENDOR"], "#{home}/.gem/ruby/4.0.0",
        "#{ENV["XDG_DATA_HOME"] || "#{home}/.local/share"}/gem/ruby/4.0.0",
        "#{Library::PREFIX}/lib/ruby/gems/4.0.0", "#{Library::PREFIX}/lib/ruby/vendor_ruby/gems/4.0.0"
      ].compact
    end

    def self.children(folder) = File.directory?(folder) && File.readable?(folder) ? Dir.children(folder) : []

    # `net-http` for `net-http-0.9.1.gemspec`.
    def self.gem_name(file) = file.b.split("-").take_while { |part| !part.getbyte(0)&.between?(48, 57) }.join("-")
  end
end
