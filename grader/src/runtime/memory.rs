//! Counts what a submission allocates, so that the memory limit is the same on every system, and
//! exceeding it can be told apart from any other abort.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::abi::{Reply, Request, Slice};

static USED: AtomicUsize = AtomicUsize::new(0);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static REPLY: OnceLock<extern "C" fn(Reply, Slice)> = OnceLock::new();
/// The grader's own allocations, such as arguments, in bytes. The limit is raised by this much.
static EXEMPT: AtomicUsize = AtomicUsize::new(0);

pub struct Counting;

pub fn impose_limit(request: &Request) {
    REPLY.get_or_init(|| request.reply);
    // Earlier calls may have freed their arguments, and only what is allocated can be exempt.
    EXEMPT.fetch_min(USED.load(Relaxed), Relaxed);
    LIMIT.store(request.memory_limit.saturating_add(EXEMPT.load(Relaxed)), Relaxed);
}

pub fn lift_limit() {
    LIMIT.store(usize::MAX, Relaxed);
}

/// Runs the grader's own `work` in the middle of a call. Memory that it leaves allocated doesn't
/// count against the submission's limit.
pub fn unlimited<T>(work: impl FnOnce() -> T) -> T {
    let (limit, before) = (LIMIT.swap(usize::MAX, Relaxed), USED.load(Relaxed));
    let result = work();
    let kept = USED.load(Relaxed).saturating_sub(before);
    EXEMPT.fetch_add(kept, Relaxed);
    LIMIT.store(limit.saturating_add(kept), Relaxed);
    result
}

/// Allocators use about this many bytes of bookkeeping for each block.
const OVERHEAD: usize = 16;

fn count_and_allocate(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let within = USED.fetch_add(size, Relaxed).saturating_add(size) <= LIMIT.load(Relaxed);
    let block = if within { allocate() } else { std::ptr::null_mut() };
    if let (true, Some(reply)) = (block.is_null(), REPLY.get()) {
        reply(Reply::OutOfMemory, Slice::new(&[]));
    }
    block
}

// SAFETY: every method passes its arguments unchanged to `System`, under the
// contract that its own caller keeps, or reports failure with a null pointer.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `GlobalAlloc`, which is also `System`'s.
        count_and_allocate(layout.size() + OVERHEAD, || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `GlobalAlloc`, which is also `System`'s.
        count_and_allocate(layout.size() + OVERHEAD, || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        USED.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller keeps the contract of `GlobalAlloc`, which is also `System`'s.
        count_and_allocate(size, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        USED.fetch_sub(layout.size() + OVERHEAD, Relaxed);
        // SAFETY: the caller keeps the contract of `GlobalAlloc`, which is also `System`'s.
        unsafe { System.dealloc(block, layout) }
    }
}
