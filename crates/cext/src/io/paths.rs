//! The names of files.

use crate::prelude::*;

pure! {
    fn rb_is_absolute_path(path: *const u8) -> Truth {
        (*path == b'/').into()
    }
}

api! {
    fn ruby_getcwd(vm) -> *mut c_char {
        core_method!("Dir.pwd").ask(vm, &[]).map(|path| libc::strdup(Text::of(path).0))
    }
}

aliases! {
    rb_get_path_no_checksafe = rb_get_path;
}

forward! {
    rb_get_path(path) = "File.path";
    rb_str_encode_ospath(path) = "Kernel#itself";
    rb_dir_getwd() = "Dir.pwd";
    rb_file_dirname(path) = "File.dirname";
    rb_file_directory_p(path) = "File.directory?";
    rb_file_size(file) -> i64 = "File.size";
    rb_file_absolute_path(path, base) = "File.absolute_path";
    rb_file_expand_path(path, base) = "File.expand_path";
    rb_file_s_absolute_path(count: Count, values: Values) = "File.absolute_path";
    rb_file_s_expand_path(count: Count, values: Values) = "File.expand_path";
}
