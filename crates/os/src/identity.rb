# Libraries drop or break features under an engine they do not know, so the engine is "ruby".
class Object
  RUBY_ENGINE = -"ruby"
  RUBY_VERSION = Primitive.identity(:ruby)
  RUBY_ENGINE_VERSION = RUBY_VERSION
  RUBY_PATCHLEVEL = 0
  RUBY_RELEASE_DATE = -"2027-01-02"
  RUBY_REVISION = -"balas-#{Balas::VERSION}"
  RUBY_PLATFORM = Primitive.identity(:platform)
  RUBY_COPYRIGHT = Primitive.identity(:copyright)
  RUBY_DESCRIPTION = Primitive.identity(:description)
  TOPLEVEL_BINDING = Primitive.toplevel_binding
end

module Ruby
  ENGINE = RUBY_ENGINE
  VERSION = RUBY_VERSION
  ENGINE_VERSION = RUBY_ENGINE_VERSION
  PATCHLEVEL = RUBY_PATCHLEVEL
  RELEASE_DATE = RUBY_RELEASE_DATE
  REVISION = RUBY_REVISION
  PLATFORM = RUBY_PLATFORM
  COPYRIGHT = RUBY_COPYRIGHT
  DESCRIPTION = RUBY_DESCRIPTION
end

module Balas
  VERSION = Primitive.identity(:balas)
end
