//! Defines the error that the public API returns.

use std::fmt;

use crate::model::error::Error;
use crate::render::{self, Colour};

/// The reason why the library couldn't do as it was asked. A fault in the student's code is never a
/// `Failure`, but a [`Returned::Nothing`](crate::Returned::Nothing).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The call, the assignment or the submission can't be used.
    Unusable(String),
    /// The grader or the machine has failed.
    Machine(String),
}

impl Failure {
    /// Returns the exit status that the `grader` program has for this failure.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Unusable(_) => 2,
            Self::Machine(_) => 3,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Machine(why) => Self::Machine(why),
            Error::Interrupted => Self::Machine("interrupted".into()),
            Error::Unusable(why) => Self::Unusable(why),
            Error::Mistake(_) => {
                let text = render::error(&error, Colour::Off);
                Self::Unusable(text.trim_start_matches("error: ").to_owned())
            }
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Unusable(why) | Self::Machine(why)) = self;
        f.write_str(why)
    }
}

impl std::error::Error for Failure {}
