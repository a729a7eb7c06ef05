//! Making descriptors that other programs do not inherit, and sets of descriptors.

use crate::prelude::*;

/// `rb_fdset_t`: an `fd_set` that grows.
#[repr(C)]
pub struct FdSet {
    /// One more than the highest descriptor that there is room for.
    end: c_int,
    words: *mut u64,
}

impl FdSet {
    const EMPTY: FdSet = FdSet { end: 0, words: std::ptr::null_mut() };

    /// There is always room for a plain `fd_set`.
    fn word_count(&self) -> usize {
        (self.end as usize).max(libc::FD_SETSIZE).div_ceil(64)
    }

    fn words(&mut self) -> &mut [u64] {
        // SAFETY: `reach` has made room for that many.
        unsafe { std::slice::from_raw_parts_mut(self.words, self.word_count()) }
    }

    fn reach(&mut self, end: c_int) {
        let old = if self.words.is_null() { 0 } else { self.word_count() };
        self.end = self.end.max(end);
        // SAFETY: the words are null or from the same allocator, which raises rather than fail.
        unsafe {
            self.words = crate::memory::reallocate(self.words.cast(), self.word_count(), size_of::<u64>()).cast();
            self.words.add(old).write_bytes(0, self.word_count() - old);
        }
    }

    pub fn contains(&mut self, fd: c_int) -> bool {
        (0..self.end).contains(&fd) && self.words()[fd as usize / 64] >> (fd % 64) & 1 == 1
    }

    pub fn set(&mut self, fd: c_int, is_member: bool) {
        if (0..self.end).contains(&fd) {
            let word = &mut self.words()[fd as usize / 64];
            *word = *word & !(1 << (fd % 64)) | u64::from(is_member) << (fd % 64);
        }
    }
}

pure! {
    fn rb_fd_init(set: *mut FdSet) {
        set.write(FdSet::EMPTY);
        (*set).reach(0)
    }

    fn rb_fd_term(set: &mut FdSet) {
        libc::free(std::mem::replace(set, FdSet::EMPTY).words.cast())
    }

    fn rb_fd_zero(set: &mut FdSet) {
        set.reach(0);
        set.words().fill(0)
    }

    fn rb_fd_set(fd: c_int, set: &mut FdSet) {
        set.reach(fd.saturating_add(1));
        set.set(fd, true)
    }

    fn rb_fd_clr(fd: c_int, set: &mut FdSet) {
        set.set(fd, false)
    }

    fn rb_fd_isset(fd: c_int, set: &mut FdSet) -> Truth {
        set.contains(fd).into()
    }

    fn rb_fd_dup(copy: &mut FdSet, original: &mut FdSet) {
        copy.reach(original.end);
        (0..copy.end).for_each(|fd| copy.set(fd, original.contains(fd)))
    }

    fn rb_fd_fix_cloexec(fd: c_int) {
        libc::fcntl(fd, libc::F_SETFD, if fd > 2 { libc::FD_CLOEXEC } else { 0 });
    }

    fn rb_cloexec_open(path: Text, flags: c_int, permissions: libc::mode_t) -> c_int {
        libc::open(path.0, flags | libc::O_CLOEXEC, permissions)
    }

    fn rb_cloexec_fcntl_dupfd(fd: c_int, lowest: c_int) -> c_int {
        libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, lowest.max(3))
    }

    fn rb_cloexec_dup(fd: c_int) -> c_int {
        rb_cloexec_fcntl_dupfd(fd, 0)
    }

    fn rb_cloexec_dup2(fd: c_int, target: c_int) -> c_int {
        if fd == target || target <= 2 { libc::dup2(fd, target) } else { libc::dup3(fd, target, libc::O_CLOEXEC) }
    }

    fn rb_cloexec_pipe(ends: *mut c_int) -> c_int {
        libc::pipe2(ends, libc::O_CLOEXEC | libc::O_NONBLOCK)
    }

    /// Nothing here depends on the highest descriptor.
    fn rb_update_max_fd(_fd: c_int) {}

    /// The VM has no descriptors of its own.
    fn rb_reserved_fd_p(_fd: c_int) -> Truth {
        false.into()
    }
}

aliases! {
    rb_maygvl_fd_fix_cloexec = rb_fd_fix_cloexec;
    rb_pipe = rb_cloexec_pipe;
}
