//! Collects what a worker prints, divides it among the cases, and cuts it to a size fit to show.

use std::io::BufRead;

use crate::os::child::END_OF_CASE;
use crate::os::process::Stream;

/// Long output keeps this many bytes of its start, and as many of its end.
const KEPT_BYTES: usize = 1500;
/// A case that times out after printing more than this is taken to have spent its time printing.
pub const HEAVY_OUTPUT_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
    /// This is the stream, if any, to which the case printed more than [`HEAVY_OUTPUT_BYTES`].
    pub(super) heavy_stream: Option<Stream>,
}

/// The bytes that a worker wrote to one stream, kept up to one byte past the limit.
pub(super) struct Capture {
    bytes: Vec<u8>,
    limit: usize,
}

impl Capture {
    /// The limit is raised by one byte for each case, to allow for the [`END_OF_CASE`] markers.
    pub fn new(limit: usize, cases: usize) -> Self {
        Self { bytes: Vec::new(), limit: limit.saturating_add(cases) }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        let room = self.limit.saturating_add(1) - self.bytes.len();
        self.bytes.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn is_over_limit(&self) -> bool {
        self.bytes.len() > self.limit
    }

    /// Splits the output at the first `returned` end-of-case markers, or at as many as there are.
    /// The last part is whatever follows them.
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

/// Returns what each of the `cases` printed. Output after the last case is counted as that case's.
pub(super) fn divide(stdout: &[&[u8]], stderr: &[&[u8]], cases: usize) -> Vec<Printed> {
    let part = |parts: &[&[u8]], case: usize| match parts.get(case..) {
        Some(rest) if case + 1 == cases => rest.concat(),
        Some([part, ..]) => part.to_vec(),
        _ => Vec::new(),
    };
    let printed = |case| {
        let (stdout, stderr) = (part(stdout, case), part(stderr, case));
        let sizes = [(stdout.len(), Stream::Stdout), (stderr.len(), Stream::Stderr)];
        let heavy_stream = sizes
            .into_iter()
            .find(|(size, _)| *size > HEAVY_OUTPUT_BYTES)
            .map(|(_, stream)| stream);
        Printed { stdout: cut(&stdout), stderr: cut(&stderr), heavy_stream }
    };
    (0..cases).map(printed).collect()
}

/// Returns the start and the end of `bytes`, as text.
pub fn cut(bytes: &[u8]) -> String {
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
