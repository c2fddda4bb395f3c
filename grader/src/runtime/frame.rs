//! The form of the messages that a child process sends to the grader.

use std::time::Duration;

/// This variable tells a test program what to do. It holds a token, the size of the stack, whether
/// to trace panics, and the test's path, with spaces between them.
pub const TEST_VARIABLE: &str = "GRADER_TEST_REQUEST";

// A test program's `Returned` message has one of these words for how the test ended.
pub const PASSED: &str = "passed";
pub const RETURNED_ERROR: &str = "returned an error";
pub const DID_NOT_PANIC: &str = "did not panic";
pub const OTHER_PANIC: &str = "panicked otherwise";
pub const PANICKED: &str = "panicked";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum MessageKind {
    /// The job couldn't be set up. The payload is the reason.
    Failed,
    /// The child is confined, and is about to load the library.
    Ready,
    /// The payload is the loader's reason.
    NotLoaded,
    Loaded,
    /// This message only reports the CPU time.
    Tick,
    Returned,
    Panicked,
    Tracing,
    OutOfMemory,
    TooLarge,
    StackOverflow,
    BadAccess,
    /// The payload is the number of the system call that the sandbox stopped.
    Forbidden,
    ThreadRefused,
}

/// A header holds the kind, the CPU time in microseconds, and the payload's length.
pub const HEADER_BYTES: usize = 1 + 8 + 4;

pub fn header(kind: MessageKind, cpu: Duration, length: usize) -> [u8; HEADER_BYTES] {
    let mut header = [kind as u8; HEADER_BYTES];
    header[1..9].copy_from_slice(&(cpu.as_micros() as u64).to_le_bytes());
    header[9..].copy_from_slice(&(length as u32).to_le_bytes());
    header
}
