//! What a worker printed, divided among its cases and cut to a size that can be shown.

use std::io::BufRead;

use crate::os::child::END_OF_CASE;
use crate::os::process::Stream;

/// How much is kept from each end.
const KEPT_BYTES: usize = 1500;
/// A case that ran out of time having printed this much spent its time printing.
const BUSY_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
    busy: Option<Stream>,
}

impl Printed {
    pub(super) fn busy_stream(&self) -> Option<Stream> {
        self.busy
    }
}

/// One stream, up to its limit.
pub(super) struct Capture {
    bytes: Vec<u8>,
    limit: usize,
}

impl Capture {
    pub fn new(limit: usize, cases: usize) -> Self {
        Self { bytes: Vec::new(), limit: limit.saturating_add(cases) }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        let room = self.limit.saturating_add(1) - self.bytes.len();
        self.bytes.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    pub fn is_flooded(&self) -> bool {
        self.bytes.len() > self.limit
    }

    /// A part for each of the `returned` cases that is marked as ended, and one for the rest.
    pub fn by_case(&self, returned: usize) -> Vec<&[u8]> {
        let (mut parts, mut rest) = (Vec::new(), &self.bytes[..]);
        while parts.len() < returned {
            let length = { rest }.skip_until(END_OF_CASE).unwrap_or_default();
            let Some(part) = rest[..length].strip_suffix(&[END_OF_CASE]) else { break };
            parts.push(part);
            rest = &rest[length..];
        }
        parts.push(rest);
        parts
    }
}

/// One for each of `cases` cases. What came after the last is counted with it.
pub(super) fn divide(stdout: &[&[u8]], stderr: &[&[u8]], cases: usize) -> Vec<Printed> {
    let part = |parts: &[&[u8]], case: usize| match parts.get(case..) {
        Some(rest) if case + 1 == cases => rest.concat(),
        Some([part, ..]) => part.to_vec(),
        _ => Vec::new(),
    };
    let printed = |case| {
        let (stdout, stderr) = (part(stdout, case), part(stderr, case));
        let sizes = [(stdout.len(), Stream::Stdout), (stderr.len(), Stream::Stderr)];
        let busy = sizes.into_iter().find(|(size, _)| *size > BUSY_BYTES).map(|(_, stream)| stream);
        Printed { stdout: cut(&stdout), stderr: cut(&stderr), busy }
    };
    (0..cases).map(printed).collect()
}

fn cut(bytes: &[u8]) -> String {
    if bytes.len() <= 2 * KEPT_BYTES {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let [head, tail] =
        [&bytes[..KEPT_BYTES], &bytes[bytes.len() - KEPT_BYTES..]].map(String::from_utf8_lossy);
    let head = head.rsplit_once('\n').map_or(&*head, |(whole_lines, _)| whole_lines);
    let tail = tail.trim_end_matches('\n');
    let tail = tail.split_once('\n').map_or(tail, |(_, whole_lines)| whole_lines);
    format!("{head}\n…\n{tail}\n")
}
