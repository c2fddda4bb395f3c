//! Recognises an archive and its format by its first bytes.

use super::names;

/// This many bytes are enough to recognise every format.
pub const HEAD_BYTES: u64 = 512;

#[derive(Clone, Copy)]
pub enum ArchiveFormat {
    Zip,
    Tar,
    Gzip,
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    Unsupported(&'static str),
}

impl ArchiveFormat {
    /// Recognises the format by the first bytes, and then by the extension. An office document is
    /// never an archive. A file that is named like an archive and isn't text is a damaged zip.
    pub fn of(head: &[u8], path: &str) -> Option<Self> {
        Some(match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] if !names::is_document(path) => {
                Self::Zip
            }
            [0x1f, 0x8b, ..] => Self::Gzip,
            _ if head.get(257..262) == Some(b"ustar") && head.contains(&0) => Self::Tar,
            [b'7', b'z', 0xbc, 0xaf, ..] => Self::Unsupported("7z"),
            [b'R', b'a', b'r', b'!', 0x1a, ..] => Self::Unsupported("RAR"),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Unsupported("xz"),
            [b'B', b'Z', b'h', _, 0x31, 0x41, ..] => Self::Unsupported("bzip2"),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Unsupported("Zstandard"),
            _ if names::is_archive(path) && !names::may_be_text(head) => Self::Zip,
            _ => return None,
        })
    }
}
