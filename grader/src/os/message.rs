//! The messages that a child sends to the grader on its channel. A submission may have forged any
//! message after [`MessageKind::Ready`].

use std::time::Duration;

use crate::runtime::abi::MAX_RESULT_BYTES;
pub use crate::runtime::frame::{HEADER_BYTES, MessageKind, header};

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
