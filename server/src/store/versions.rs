//! The versions of each assignment: those that staff have accepted, and the one in preview.

use grader::hosting::{Digest, HostedAssignment, Snapshot};
use rusqlite::Row;

use super::Db;
use super::columns::{DigestColumn, Time, now};
use crate::error::Result;

pub struct StoredVersion {
    pub id: i64,
    pub assignment: String,
    /// The same digest as [`HostedAssignment::version`].
    pub digest: Digest,
    pub is_preview: bool,
}

impl StoredVersion {
    fn of(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            assignment: row.get("assignment")?,
            digest: row.get::<_, DigestColumn>("digest")?.0,
            is_preview: row.get::<_, Option<Time>>("accepted_at")?.is_none(),
        })
    }
}

impl Db<'_> {
    /// Lists each assignment's newest accepted version, and its preview if it has one.
    pub fn live_versions(&self) -> Result<Vec<StoredVersion>> {
        let sql = "SELECT * FROM versions WHERE id IN (SELECT max(id) FROM versions GROUP BY assignment, accepted_at ISNULL)
                   ORDER BY assignment";
        self.all(sql, [], StoredVersion::of)
    }

    pub fn accepted_version(&self, assignment: &str) -> Result<Option<StoredVersion>> {
        let sql =
            "SELECT * FROM versions WHERE assignment = ? AND accepted_at NOTNULL ORDER BY id DESC";
        self.first(sql, [assignment], StoredVersion::of)
    }

    pub fn previewed_version(&self, assignment: &str) -> Result<Option<StoredVersion>> {
        let sql = "SELECT * FROM versions WHERE assignment = ? AND accepted_at ISNULL";
        self.first(sql, [assignment], StoredVersion::of)
    }

    pub fn snapshot(&self, version: &StoredVersion) -> Result<Snapshot> {
        let sql =
            "SELECT path, content FROM version_files JOIN files USING (sha256) WHERE version = ?";
        let files = self.all(sql, [version.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(Snapshot { name: version.assignment.clone(), files: files.into_iter().collect() })
    }

    /// Stores a preview in place of any earlier one. `hosted` must come from `snapshot`.
    pub fn begin_preview(&self, hosted: &HostedAssignment, snapshot: &Snapshot) -> Result<()> {
        self.discard_preview(hosted.name())?;
        let sql = "INSERT INTO versions (assignment, digest) VALUES (?, ?)";
        self.run(sql, (hosted.name(), hosted.version.as_str()))?;
        let version = self.0.last_insert_rowid();
        for (path, content) in &snapshot.files {
            let digest = hosted.digests[path].as_str();
            self.run("INSERT OR IGNORE INTO files VALUES (?, ?)", (digest, content))?;
            self.run("INSERT INTO version_files VALUES (?, ?, ?)", (version, path, digest))?;
        }
        Ok(())
    }

    pub fn discard_preview(&self, assignment: &str) -> Result<()> {
        self.discard_trial(assignment)?;
        self.run("DELETE FROM versions WHERE assignment = ? AND accepted_at ISNULL", [assignment])?;
        if self.0.changes() > 0 {
            let sql = "DELETE FROM files WHERE sha256 NOT IN (SELECT sha256 FROM version_files)";
            self.run(sql, [])?;
        }
        Ok(())
    }

    /// Makes the previewed version the accepted version, and its trials the current gradings.
    pub fn accept_preview(&self, assignment: &str) -> Result<()> {
        let sql = "UPDATE versions SET accepted_at = ? WHERE assignment = ? AND accepted_at ISNULL";
        self.run(sql, (now(), assignment))?;
        self.apply_trial(assignment)?;
        self.retry_gradings()
    }
}
