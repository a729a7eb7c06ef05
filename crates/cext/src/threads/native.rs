//! The locks and condition variables of native threads, which are POSIX's.

use std::ptr;

use libc::{pthread_cond_t, pthread_mutex_t};

use crate::prelude::*;

pure! {
    fn rb_native_mutex_initialize(lock: *mut pthread_mutex_t) {
        libc::pthread_mutex_init(lock, ptr::null());
    }

    fn rb_native_cond_initialize(condition: *mut pthread_cond_t) {
        libc::pthread_cond_init(condition, ptr::null());
    }

    fn rb_native_cond_timedwait(condition: *mut pthread_cond_t, lock: *mut pthread_mutex_t, milliseconds: c_long) {
        let mut end = libc::timespec::default();
        libc::clock_gettime(libc::CLOCK_REALTIME, &mut end);
        let nanoseconds = end.tv_nsec + milliseconds % 1000 * 1_000_000;
        (end.tv_sec, end.tv_nsec) = (end.tv_sec + milliseconds / 1000 + nanoseconds / 1_000_000_000, nanoseconds % 1_000_000_000);
        libc::pthread_cond_timedwait(condition, lock, &end);
    }

    /// A child would inherit the locks that `getaddrinfo` holds.
    fn rb_thread_prevent_fork(function: super::unlocked::Function, data: Word) -> Word {
        let _no_fork = balas_os::process::prevent_fork();
        function(data)
    }
}

aliases! {
    rb_native_mutex_lock = libc::pthread_mutex_lock;
    rb_native_mutex_trylock = libc::pthread_mutex_trylock;
    rb_native_mutex_unlock = libc::pthread_mutex_unlock;
    rb_native_mutex_destroy = libc::pthread_mutex_destroy;
    rb_nativethread_lock_initialize = rb_native_mutex_initialize;
    rb_nativethread_lock_lock = libc::pthread_mutex_lock;
    rb_nativethread_lock_unlock = libc::pthread_mutex_unlock;
    rb_nativethread_lock_destroy = libc::pthread_mutex_destroy;
    rb_nativethread_self = libc::pthread_self;
    rb_native_cond_wait = libc::pthread_cond_wait;
    rb_native_cond_signal = libc::pthread_cond_signal;
    rb_native_cond_broadcast = libc::pthread_cond_broadcast;
    rb_native_cond_destroy = libc::pthread_cond_destroy;
}
