//! Everything that was ever handed in.

use grader::hosting::{Digest, ExtractedSource};
use jiff::Timestamp;
use rusqlite::Row;

use super::columns::{DigestColumn, Time, now};
use super::{AccountId, Db, Team};
use crate::error::{Error, Result};

/// A submission or a written report.
pub struct Upload {
    pub receipt: i64,
    pub assignment: String,
    pub account: AccountId,
    /// The name of the sender's account.
    pub by: String,
    pub received: Timestamp,
    pub file_name: String,
    pub bytes: i64,
    pub sha256: String,
    /// This is `None` for a written report.
    pub source: Option<Source>,
    pub token_spent: Option<Timestamp>,
    /// Staff have set the upload aside, so it neither counts nor is graded.
    pub is_set_aside: bool,
    /// This written report holds source code, so it was probably meant as a submission.
    pub is_source_as_report: bool,
}

/// The source file that was found in an upload, and that is graded.
pub struct Source {
    pub path: String,
    pub digest: Digest,
}

pub struct NewUpload<'a> {
    pub assignment: &'a str,
    pub account: AccountId,
    pub received: Timestamp,
    pub file_name: &'a str,
    pub content: &'a [u8],
    pub sha256: Digest,
    pub work: Option<ExtractedSource>,
    pub is_source_as_report: bool,
}

impl NewUpload<'_> {
    /// The bytes that the upload takes in the database, including its unpacked source.
    pub fn bytes(&self) -> usize {
        self.content.len() + self.work.as_ref().map_or(0, |work| work.text.len())
    }
}

const SELECT: &str = "SELECT uploads.*, name FROM uploads JOIN accounts ON accounts.id = account";
const NEWEST_FIRST: &str = "ORDER BY received_at DESC, receipt DESC";

impl Upload {
    fn of(row: &Row) -> rusqlite::Result<Self> {
        let source = row.get::<_, Option<String>>("source_path")?.zip(row.get("source_digest")?);
        Ok(Self {
            receipt: row.get("receipt")?,
            assignment: row.get("assignment")?,
            account: row.get("account")?,
            by: row.get("name")?,
            received: row.get::<_, Time>("received_at")?.0,
            file_name: row.get("file_name")?,
            bytes: row.get("bytes")?,
            sha256: row.get("sha256")?,
            source: source.map(|(path, DigestColumn(digest))| Source { path, digest }),
            is_set_aside: row.get("is_set_aside")?,
            is_source_as_report: row.get("is_source_as_report")?,
            token_spent: row.get::<_, Option<Time>>("token_spent_at")?.map(|time| time.0),
        })
    }

    pub fn is_report(&self) -> bool {
        self.source.is_none()
    }

    /// The name of the graded source file, or of the written report.
    pub fn file(&self) -> &str {
        self.source.as_ref().map_or(&self.file_name, |source| &source.path)
    }
}

impl Db<'_> {
    /// Stores an upload. A submission is queued in the same transaction, so every stored submission
    /// has a grading job.
    pub fn add_upload(&self, incoming: &NewUpload) -> Result<Upload> {
        let NewUpload { assignment, account, received, file_name, content, sha256, work, .. } =
            incoming;
        let digest = work.as_ref().map(|work| Digest::of(&[&work.text]));
        self.run(
            "INSERT INTO uploads (assignment, account, received_at, file_name, bytes, sha256, source_path, source_digest, is_source_as_report)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                assignment,
                account,
                Time(*received),
                file_name,
                incoming.bytes() as i64,
                sha256.as_str(),
                work.as_ref().map(|work| &work.path),
                digest.as_ref().map(Digest::as_str),
                incoming.is_source_as_report,
            ),
        )?;
        let receipt = self.0.last_insert_rowid();
        let source = work.as_ref().map(|work| &work.text);
        self.run("INSERT INTO contents VALUES (?, ?, ?)", (receipt, source, content))?;
        if work.is_some() {
            self.enqueue(receipt)?;
        }
        self.upload(receipt)
    }

    pub fn upload(&self, receipt: i64) -> Result<Upload> {
        self.first(&format!("{SELECT} WHERE receipt = ?"), [receipt], Upload::of)?
            .ok_or_else(Error::not_found)
    }

    /// Lists one account's uploads, newest first.
    pub fn uploads_of(&self, assignment: &str, account: AccountId) -> Result<Vec<Upload>> {
        let sql = format!("{SELECT} WHERE account = ? AND assignment = ? {NEWEST_FIRST}");
        self.all(&sql, (account, assignment), Upload::of)
    }

    /// Lists the team's submissions and the student's own written reports, newest first.
    pub fn uploads_seen_by(&self, assignment: &str, team: &Team) -> Result<Vec<Upload>> {
        let sql = format!(
            "{SELECT} WHERE assignment = ? AND (account = ? OR account = ? AND source_path NOTNULL) {NEWEST_FIRST}"
        );
        let partner = team.partner.as_ref().map(|it| it.id);
        self.all(&sql, (assignment, team.student.id, partner), Upload::of)
    }

    pub fn uploads(&self, assignment: &str) -> Result<Vec<Upload>> {
        self.all(&format!("{SELECT} WHERE assignment = ? {NEWEST_FIRST}"), [assignment], Upload::of)
    }

    pub fn content(&self, receipt: i64) -> Result<Vec<u8>> {
        self.value("SELECT content FROM contents WHERE receipt = ?", [receipt])
    }

    pub fn source(&self, receipt: i64) -> Result<String> {
        self.value("SELECT source FROM contents WHERE receipt = ?", [receipt])
    }

    pub fn set_aside(&self, receipt: i64, is_aside: bool) -> Result<()> {
        self.run("UPDATE uploads SET is_set_aside = ? WHERE receipt = ?", (is_aside, receipt))?;
        self.reorder(self.upload(receipt)?.account)
    }

    pub fn spend_token(&self, receipt: i64) -> Result<()> {
        self.run("UPDATE uploads SET token_spent_at = ? WHERE receipt = ?", (now(), receipt))
    }
}
