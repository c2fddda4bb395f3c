//! The database: one SQLite file that holds everything, even the uploads. All SQL is here.

mod accounts;
mod assignments;
mod backup;
mod changes;
mod columns;
mod entries;
mod gradings;
mod marking;
mod password_forms;
mod queue;
mod sessions;
mod uploads;
mod versions;

use std::fs::{DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Params, Row, TransactionBehavior};

pub use self::accounts::{Account, AccountId, MAX_NAME_CHARS, Role, check_account_name, other_ids};
pub use self::assignments::Settings;
pub use self::changes::{Change, ChangeFilter, Recorder};
pub use self::entries::Team;
pub use self::gradings::{ResultView, Stage, StoredGrading, TrialProgress};
pub use self::marking::OpenPage;
pub use self::password_forms::{PasswordForm, Recipient};
pub use self::queue::{Job, JobResult, Lane};
pub use self::sessions::SESSION_TIME;
pub use self::uploads::{NewUpload, Upload};
pub use self::versions::StoredVersion;
use crate::error::{Error, Result, reject};
use crate::sync::lock;

/// Each migration takes the database to the next version. A released migration never changes.
const MIGRATIONS: [&str; 2] = [
    include_str!("1.sql"),
    concat!(
        include_str!("2/people.sql"),
        include_str!("2/students.sql"),
        include_str!("2/assignments.sql")
    ),
];
const FILE: &str = "server.sqlite";
const MAX_IDLE_CONNECTIONS: usize = 8;

pub struct Store {
    pub folder: PathBuf,
    idle: Mutex<Vec<Connection>>,
    /// Makes writers wait their turn. SQLite's own lock would make them poll, in no fair order.
    writing: Mutex<()>,
}

/// The database, as seen from within one transaction.
pub struct Db<'a>(&'a Connection);

/// Makes a file that only its owner can read. SQLite gives its other files the same mode.
///
/// The file is closed at once. Closing it later would drop the locks that SQLite had taken on it.
fn create_private(path: &Path) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).map(drop)
}

/// Makes a folder that only its owner can enter. An existing folder is left as it is.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

impl Store {
    pub fn open_or_create(folder: &Path) -> Result<Self> {
        let (path, is_new) = (folder.join(FILE), !folder.exists());
        match create_private_folder(folder).and_then(|()| create_private(&path)) {
            Err(cause) if !path.exists() => {
                reject(format!("can't make {}: {cause}", path.display()))
            }
            made => {
                // The folder is often in the course's repository. Keep students' work out of git.
                if made.is_ok() && is_new {
                    std::fs::write(folder.join(".gitignore"), "*\n")?;
                }
                Self::open(folder)
            }
        }
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let store = Self::open_unchanged(folder)?;
        store.migrate().map_err(|error| store.name_file_in(error))?;
        Ok(store)
    }

    /// Opens without migrating, since a backup must stay readable by the server that wrote it.
    pub fn open_unchanged(folder: &Path) -> Result<Self> {
        let store =
            Self { folder: folder.to_owned(), idle: Mutex::default(), writing: Mutex::default() };
        let path = store.file();
        if !path.exists() {
            return reject(format!("there is no {}; name the server's --data", path.display()));
        }
        store.read(|db| store.pending_migrations(db)).map_err(|it| store.name_file_in(it))?;
        Ok(store)
    }

    pub fn file(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    fn name_file_in(&self, error: Error) -> Error {
        match error {
            Error::Machine(why) => Error::machine(self.file().display(), why),
            other => other,
        }
    }

    fn pending_migrations(&self, db: &Db) -> Result<&'static [&'static str]> {
        let version: u16 = db.0.pragma_query_value(None, "user_version", |row| row.get(0))?;
        MIGRATIONS.get(version.into()..).ok_or_else(|| {
            Error::Unusable(format!("{} was written by a newer server", self.file().display()))
        })
    }

    fn migrate(&self) -> Result<()> {
        if self.read(|db| self.pending_migrations(db))?.is_empty() {
            return Ok(());
        }
        self.transact(TransactionBehavior::Immediate, |db| {
            self.pending_migrations(db)?.iter().try_for_each(|it| db.0.execute_batch(it))?;
            Ok(db.0.pragma_update(None, "user_version", MIGRATIONS.len() as u16)?)
        })
    }

    fn connect(&self) -> Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(self.file(), flags)?;
        connection.busy_timeout(Duration::from_secs(30))?;
        connection.set_prepared_statement_cache_capacity(64);
        // With these settings, a commit returns only once it is on the disk.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
        )?;
        Ok(connection)
    }

    fn transact<T>(
        &self,
        behaviour: TransactionBehavior,
        work: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        let idle = lock(&self.idle).pop();
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        let transaction = connection.transaction_with_behavior(behaviour).map_err(Error::from);
        let outcome = transaction.and_then(|transaction| {
            let value = work(&Db(&transaction))?;
            transaction.commit()?;
            Ok(value)
        });
        let mut idle = lock(&self.idle);
        if idle.len() < MAX_IDLE_CONNECTIONS && connection.is_autocommit() {
            idle.push(connection);
        }
        outcome
    }

    /// Runs `work` on a consistent snapshot of the database, without waiting for any writer.
    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Commits all of `work` or none of it. Uploads wait meanwhile, so `work` must be quick.
    pub fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let _lock = lock(&self.writing);
        let with_receipts = |db: &Db| {
            let before = db.last_receipt()?;
            Ok((work(db)?, Some(db.last_receipt()?).filter(|&last| last > before)))
        };
        let (value, new_receipt) = self.transact(TransactionBehavior::Immediate, with_receipts)?;
        new_receipt.inspect(|&receipt| self.note_receipt(receipt));
        Ok(value)
    }
}

impl Db<'_> {
    fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.0.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    fn all<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(values, read)?.next().transpose()?)
    }

    fn optional<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        self.first(sql, values, |row| row.get(0))
    }

    fn value<T: FromSql>(&self, sql: &str, values: impl Params) -> Result<T> {
        self.optional(sql, values)?.ok_or_else(Error::not_found)
    }
}
