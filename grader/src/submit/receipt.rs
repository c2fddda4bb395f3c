//! What the server answers to `grader submit`. `docs/server-reference.md` has the protocol.

use serde::{Deserialize, Serialize};

use crate::model::units::Bytes;

pub const MAX_UPLOAD_BYTES: Bytes = Bytes::mib(10);

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub receipt: i64,
    pub assignment: String,
    pub title: String,
    pub student: String,
    pub partner: Option<String>,
    /// The one that is graded, through any archives.
    pub file: String,
    /// Of all that was sent.
    pub sha256: String,
    /// RFC 3339.
    pub received_at: String,
    pub standing: Standing,
    /// The same, for people.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    OnTime,
    Late,
    Refused,
}

#[derive(Serialize, Deserialize)]
pub struct Refusal {
    pub error: String,
}
