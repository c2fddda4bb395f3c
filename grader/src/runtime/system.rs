//! Stands between `std` and two functions of Linux's C library. The linker's `--wrap` sends the
//! calls here. Other systems have no such flag, and there nothing calls these.

#![allow(unsafe_code)]

use std::sync::OnceLock;

use super::abi::{Reply, Request, Slice};

static SEED: OnceLock<u64> = OnceLock::new();
static REPLY: OnceLock<extern "C" fn(Reply, Slice)> = OnceLock::new();

pub fn prepare(request: &Request) {
    SEED.get_or_init(|| request.seed);
    REPLY.get_or_init(|| request.reply);
}

/// `HashMap` takes its order from these bytes, and the same file must always get the same score.
/// Every thread gets the same, so it doesn't matter which asks first.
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

/// A test that is refused a thread may fail for the machine's sake, so the grader has to know.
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
