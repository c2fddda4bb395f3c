//! An error, as other programs get it.

use std::fmt;

use crate::model::error::Error;
use crate::render::{self, Colour};

/// Why the library couldn't do as it was asked. A student's failure is never here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The call, the assignment or the submission can't be used.
    Unusable(String),
    /// The grader's or the machine's fault.
    Machine(String),
}

impl Failure {
    /// The one with which `grader` would end.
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
