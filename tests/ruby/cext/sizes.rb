#: the extensions that only define constants.
require "fcntl"
require "rbconfig/sizeof"

p Fcntl::FD_CLOEXEC, RbConfig::SIZEOF["long"], RbConfig::LIMITS["UINT64_MAX"], RbConfig::LIMITS["FIXNUM_MAX"]
