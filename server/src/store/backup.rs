//! Backups of the database, and the check that no receipt is missing from them.
//!
//! The number of the last receipt is also written to a file beside the database. If the database
//! ends at a lower number, it lacks uploads for which students hold receipts.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::{Db, Store, create_private};
use crate::error::{Error, Result, log};

impl Db<'_> {
    pub(super) fn last_receipt(&self) -> Result<i64> {
        self.value("SELECT coalesce(max(receipt), 0) FROM uploads", [])
    }

    /// Lists the receipt number and SHA-256 of each upload up to `last` whose content is stored.
    fn receipts(&self, last: i64) -> Result<Vec<(i64, String)>> {
        let sql = "SELECT receipt, sha256 FROM uploads JOIN contents USING (receipt) WHERE receipt <= ? ORDER BY receipt";
        self.all(sql, [last], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Store {
    fn note_file(&self) -> PathBuf {
        self.folder.join("last-receipt")
    }

    /// Records the last receipt's number. Errors are ignored, since the upload is already stored
    /// and only [`Self::check_receipts`] is weakened.
    pub(super) fn note_receipt(&self, receipt: i64) {
        let draft = self.note_file().with_extension("part");
        let _ = fs::write(&draft, receipt.to_string())
            .and_then(|()| fs::rename(&draft, self.note_file()));
    }

    fn noted_receipt(&self) -> i64 {
        let text = fs::read_to_string(self.note_file()).unwrap_or_default();
        text.trim().parse().unwrap_or(0)
    }

    /// Returns the last receipt's number. Fails if the database lacks a receipt that was given.
    pub fn check_receipts(&self) -> Result<i64> {
        let (given, seen) = (self.noted_receipt(), self.read(|db| db.last_receipt())?);
        if seen < given {
            return Err(Error::Machine(format!(
                "the server has given receipt {given}, but {} ends at {seen}. If you have just restored a backup, \
                 start the server once. Otherwise leave it running, and export each assignment's submissions from its pages",
                self.file().display()
            )));
        }
        Ok(seen)
    }

    /// Skips the receipt numbers that a restored backup lacks, so that no number is given twice.
    pub fn skip_missing_receipts(&self) -> Result<()> {
        let (given, seen) = (self.noted_receipt(), self.read(|db| db.last_receipt())?);
        if seen < given {
            let first = seen + 1;
            log(format!(
                "warning: receipts {first} to {given} were given, but are not in this database"
            ));
            self.write(|db| {
                db.run("DELETE FROM sqlite_sequence WHERE name = 'uploads' AND seq < ?", [given])?;
                let sql = "INSERT INTO sqlite_sequence SELECT 'uploads', ?
                           WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'uploads')";
                db.run(sql, [given])
            })?;
            self.note_receipt(seen);
        }
        Ok(())
    }

    /// Makes a consistent copy, even while the server runs. Returns how many receipts the copy has.
    pub fn back_up(&self, path: &Path) -> Result<usize> {
        let last = self.check_receipts()?;
        create_private(path)
            .map_err(|cause| Error::Unusable(format!("can't make {}: {cause}", path.display())))?;
        self.copy_and_check(path, last).inspect_err(|_| drop(fs::remove_file(path)))
    }

    fn copy_and_check(&self, path: &Path, last: i64) -> Result<usize> {
        self.connect()?.execute("VACUUM INTO ?", [path.to_string_lossy()])?;
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let copy = Db(&connection);
        let is_sound = copy.value::<String>("PRAGMA quick_check", [])? == "ok";
        if !is_sound || copy.receipts(last)? != self.read(|db| db.receipts(last))? {
            let why = "the copy is damaged or lacks receipts, and has been removed";
            return Err(Error::Machine(why.into()));
        }
        Ok(copy.receipts(i64::MAX)?.len())
    }
}
