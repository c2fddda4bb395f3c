//! SHA-256 digests, which name what is cached and tell whether something has changed.

use hmac_sha256::Hash as Sha256;
use serde::{Deserialize, Serialize};

/// A digest of everything that something was made from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the plain SHA-256 of `content`, as other tools compute it.
    pub fn of_file(content: &[u8]) -> Self {
        Self::in_hex(&Sha256::hash(content))
    }

    fn in_hex(digest: &[u8]) -> Self {
        Self(digest.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn of(parts: &[&str]) -> Self {
        let mut digest = Sha256::new();
        for part in parts {
            digest.update(part.len().to_le_bytes());
            digest.update(part);
        }
        Self::in_hex(&digest.finalize())
    }
}
