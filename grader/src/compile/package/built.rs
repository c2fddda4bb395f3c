//! The result of compiling one unit.

use super::causes::Removal;
use super::unit_folder::Inputs;
use crate::compile::repair::Cause;
use crate::model::fault::{Fault, Message};

/// What became of one unit.
#[derive(Default)]
pub struct Built {
    /// Why the unit doesn't compile, even after repair.
    pub fault: Option<Fault>,
    /// The errors of a unit that wasn't to be repaired.
    pub errors: Vec<CompileError>,
    pub removals: Vec<Removal>,
    pub inputs: Inputs,
    pub findings: Vec<Finding>,
}

/// A lint in one of the student's files.
#[derive(Clone, PartialEq)]
pub struct Finding {
    pub path: String,
    pub line: usize,
    pub lint: String,
    pub message: Message,
}

pub struct CompileError {
    /// The error's code and line, which are the same whichever submission has that error.
    pub summary: String,
    /// Whether the error is about something that repair has removed from a library.
    pub is_about_removal: bool,
    pub cause: Cause,
}

impl Built {
    pub(super) fn failed(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}
