# What `require` knows of upstream's standard library.
module Runtime
  module Library
    PREFIX = Primitive.library_prefix
    # As `require` names the files in it, with links resolved.
    FOLDER = PREFIX && "#{Primitive.load_real_path("#{PREFIX}/lib/ruby/4.0.0")}/"

    # Files that describe CRuby or reach into it, by what takes their place. `nil` is for what core has already.
    REPLACED = {
      "rbconfig.rb" => nil,
      "rbconfig/sizeof.so" => nil,
      "enc/encdb.so" => nil,
      "enc/trans/transdb.so" => nil,
      "coverage.so" => -> { Coverage.install },
      "prism/prism.so" => -> { PrismExtension.install },
      "objspace.so" => -> { ObjectSpace.extend(ObjectSpaceExtension) },
      "debug/debug.so" => -> { DebugExtension.install },
      "ripper.so" => -> { RipperExtension.install }
    }.freeze

    # How the names of its features begin, bundled gems included.
    NAMES = %w[
      English abbrev base64 benchmark bigdecimal bundler cgi coverage csv date delegate did_you_mean digest drb erb
      error_highlight etc expect fcntl fiddle fileutils find forwardable getoptlong io ipaddr irb json kconv logger
      matrix minitest mkmf monitor mutex_m net nkf objspace observer open-uri open3 openssl optionparser optparse ostruct
      power_assert pp prettyprint prime prism pstore psych pty racc rake random rbs rdoc readline reline resolv rexml
      rinda ripper rss rubygems securerandom shellwords singleton socket stringio strscan syslog tempfile test time
      timeout tmpdir tsort un uri weakref yaml zlib
    ].freeze

    def self.include?(path) = FOLDER && path.start_with?(FOLDER)

    # A file of the library as `require` is asked for it.
    def self.file_at(path) = path.delete_prefix(FOLDER).delete_prefix("#{RUBY_PLATFORM}/")

    # The replaced file that `name` stands for, unless a gem or the program has its own at `path`.
    def self.replaced(name, path)
      return "debug/debug.so" if path&.end_with?("/debug/debug.so")
      return if path && !include?(path)

      file = path ? file_at(path) : name
      # Core has every encoding.
      return "#{file.delete_suffix(".so")}.so" if file.start_with?("enc/") && path

      [file, "#{file}.rb", "#{file}.so"].find { |candidate| REPLACED.key?(candidate) }
    end

    def self.stand_in_for(file) = REPLACED[file]&.call

    # What to add to the message of a LoadError for `name`.
    def self.advice(name)
      return if PREFIX || !NAMES.include?(name.partition("/").first.delete_suffix(".rb"))

      named = ENV["BALAS_STDLIB"]
      return " (BALAS_STDLIB is #{named}, which has no Ruby 4.0 library)" if named && !named.empty?

      " (the standard library is not installed; run `balas-setup`)"
    end
  end
end
