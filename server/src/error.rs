//! The server's error type, and its log.

use std::fmt;
use std::io::{self, Write};

use grader::Failure;
use grader::hosting::{MAX_UPLOAD_BYTES, escape};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The request, the course or the command line can't be used.
    Unusable(String),
    WrongPassword,
    Forbidden(&'static str),
    /// Also used for what belongs to somebody else, so as not to reveal that it exists.
    NotFound(String),
    TooLarge,
    TooMany(String),
    DiskFull,
    /// The server or its machine failed. Only the log and the command line show the cause.
    Machine(String),
}

/// Refuses input that can't be used, with a reason for whoever sent it.
pub fn reject<T>(why: impl Into<String>) -> Result<T> {
    Err(Error::Unusable(why.into()))
}

impl Error {
    pub fn not_found() -> Self {
        Self::NotFound("there is no such page, or it isn't yours to see".into())
    }

    pub fn machine(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::Machine(format!("{what}: {cause}"))
    }

    pub fn is_internal(&self) -> bool {
        matches!(self, Self::DiskFull | Self::Machine(_))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unusable(why) | Self::NotFound(why) | Self::TooMany(why) | Self::Machine(why) => {
                f.write_str(why)
            }
            Self::Forbidden(why) => f.write_str(why),
            Self::WrongPassword => f.write_str("the account or the password is wrong"),
            Self::TooLarge => write!(
                f,
                "that is too large: the limit is {MAX_UPLOAD_BYTES}. Leave the `target` folder out of an archive"
            ),
            Self::DiskFull => {
                f.write_str("the server's disk is full, so nothing was stored. Tell the staff")
            }
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Unusable(why) => Self::Unusable(why),
            Failure::Machine(why) => Self::Machine(why),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DiskFull) => Self::DiskFull,
            _ => Self::machine("the database failed", error),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull => Self::DiskFull,
            _ => Self::Machine(error.to_string()),
        }
    }
}

/// Writes a line to standard error. Errors are ignored, as it may be closed or on a full disk.
pub fn log(event: impl fmt::Display) {
    let _ = writeln!(io::stderr(), "{:.0} {}", jiff::Timestamp::now(), escape(&event.to_string()));
}
