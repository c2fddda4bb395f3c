//! Defines the server's answers to `grader submit`. `docs/server-reference.md` has the protocol.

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
    /// The path of the file that is graded, including any archives that hold it.
    pub file: String,
    /// The hash covers the whole upload, and not just the file that is graded.
    pub sha256: String,
    /// The time is in the format of RFC 3339.
    pub received_at: String,
    pub standing: Standing,
    /// A sentence that explains `standing` to the student.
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
