//! The messages that a child sends to the grader on its channel. A submission may have forged any
//! message after [`MessageKind::Ready`].

use std::time::Duration;

use crate::runtime::abi::MAX_RESULT_BYTES;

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

const KINDS: [MessageKind; 14] = {
    use MessageKind::*;
    [
        Failed,
        Ready,
        NotLoaded,
        Loaded,
        Tick,
        Returned,
        Panicked,
        Tracing,
        OutOfMemory,
        TooLarge,
        StackOverflow,
        BadAccess,
        Forbidden,
        ThreadRefused,
    ]
};

/// A header holds the kind, the CPU time in microseconds, and the payload's length.
pub const HEADER_BYTES: usize = 1 + 8 + 4;

pub struct ChildMessage {
    pub kind: MessageKind,
    /// The CPU time that the child has used so far.
    pub cpu: Duration,
    pub payload: Vec<u8>,
}

impl ChildMessage {
    pub fn text(&self) -> String {
        crate::model::text::shorten(&String::from_utf8_lossy(&self.payload), 8000)
    }
}

pub fn header(kind: MessageKind, cpu: Duration, length: usize) -> [u8; HEADER_BYTES] {
    let mut header = [kind as u8; HEADER_BYTES];
    header[1..9].copy_from_slice(&(cpu.as_micros() as u64).to_le_bytes());
    header[9..].copy_from_slice(&(length as u32).to_le_bytes());
    header
}

#[derive(Debug)]
pub struct Garbled;

/// Puts messages together from the pieces in which they arrive.
#[derive(Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    taken: usize,
}

impl Inbox {
    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        self.bytes.extend_from_slice(bytes);
    }

    pub fn take(&mut self) -> Result<Option<ChildMessage>, Garbled> {
        let Some((&[kind, cpu @ .., a, b, c, d], rest)) =
            self.bytes[self.taken..].split_first_chunk::<HEADER_BYTES>()
        else {
            return Ok(None);
        };
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        let kind =
            *KINDS.get(usize::from(kind)).filter(|_| length <= MAX_RESULT_BYTES).ok_or(Garbled)?;
        let Some(payload) = rest.get(..length) else { return Ok(None) };
        self.taken += HEADER_BYTES + length;
        let cpu = Duration::from_micros(u64::from_le_bytes(cpu));
        Ok(Some(ChildMessage { kind, cpu, payload: payload.to_vec() }))
    }
}
