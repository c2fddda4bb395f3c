//! Intercepts `std`'s calls of two functions of Linux's C library. The linker's `--wrap` flag sends
//! the calls here. Other systems have no such flag, so nothing is intercepted there.

#![allow(unsafe_code)]

use std::sync::OnceLock;

use super::abi::{Reply, Request, Slice};

static SEED: OnceLock<u64> = OnceLock::new();
static REPLY: OnceLock<extern "C" fn(Reply, Slice)> = OnceLock::new();

pub fn prepare(request: &Request) {
    SEED.get_or_init(|| request.seed);
    REPLY.get_or_init(|| request.reply);
}

/// Fills `buffer` from the seed, since `HashMap` takes its order from these bytes and a score must
/// be repeatable. All threads get the same bytes, so it doesn't matter which asks first.
#[cfg(target_os = "linux")]
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn __wrap_getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    let seed = SEED.get().copied().unwrap_or_default();
    for index in 0..length {
        let mixed = (seed << 32 | (index as u64 + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        // SAFETY: the caller lends `length` bytes at `buffer`.
        unsafe { buffer.add(index).write((mixed >> 56) as u8) };
    }
    length as isize
}

/// Tells the grader when a thread can't be started, since the machine may then fail the test.
#[cfg(target_os = "linux")]
#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn __wrap_pthread_create(
    thread: *mut (),
    attributes: *const (),
    start: *const (),
    argument: *mut (),
) -> i32 {
    unsafe extern "C" {
        fn __real_pthread_create(_: *mut (), _: *const (), _: *const (), _: *mut ()) -> i32;
    }
    // SAFETY: the arguments are passed on unchanged, under the contract that the caller keeps.
    let error = unsafe { __real_pthread_create(thread, attributes, start, argument) };
    if let Some(reply) = REPLY.get().filter(|_| error != 0) {
        reply(Reply::ThreadRefused, Slice::new(&[]));
    }
    error
}
