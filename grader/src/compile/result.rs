//! How one run of the compiler ended.

use std::fmt;

use super::diagnostic::{self, Diagnostic, Messages};
use super::tool::{Limit, ToolResult};
use crate::model::text::shorten;
use crate::os::process::Exit;

pub enum CompileResult {
    Compiled {
        warnings: Vec<Diagnostic>,
    },
    /// The code is valid, but lints that are set to `deny` stopped the compiler.
    Denied(Vec<Diagnostic>),
    Errors(Vec<Diagnostic>),
    OverLimit(Limit),
    /// The compiler failed without an error message.
    Unexplained(String),
}

impl CompileResult {
    pub fn is_compiled(&self) -> bool {
        matches!(self, Self::Compiled { .. })
    }

    /// Returns the compiler's errors. There are none if it failed in another way.
    pub fn errors(&self) -> &[Diagnostic] {
        if let Self::Errors(errors) = self { errors } else { &[] }
    }

    /// Whether the machine, and not the source, may have caused this result.
    pub(super) fn is_suspect(&self) -> bool {
        match self {
            Self::Unexplained(_) => true,
            Self::Errors(errors) => errors
                .iter()
                .all(|it| it.is_unplaced() && it.line_that_blames_submission().is_none()),
            Self::OverLimit(how) => *how == Limit::Stalled,
            Self::Compiled { .. } | Self::Denied(_) => false,
        }
    }
}

impl From<ToolResult> for CompileResult {
    fn from(ending: ToolResult) -> Self {
        let (exit, messages) = match ending {
            ToolResult::Exited { exit, output, .. } => (exit, output),
            ToolResult::OverLimit(how) => return Self::OverLimit(how),
        };
        let Messages { errors, denied, warnings } = diagnostic::parse(&messages);
        match exit {
            // A failure to load `std` is the machine's, whichever source line the error points at.
            _ if errors.iter().any(Diagnostic::is_about_loading_std) => Self::Unexplained(format!(
                "it can't load Rust's own libraries: {}",
                errors[0].message
            )),
            Exit::Code(0 | 1) if !errors.is_empty() => Self::Errors(errors),
            Exit::Code(0) => Self::Compiled { warnings },
            Exit::Code(1) if !denied.is_empty() => Self::Denied(denied),
            // A long chain of operators can overflow the compiler's stack. Windows says so in the
            // exit status, and elsewhere the compiler names this variable.
            Exit::StackOverflow if cfg!(windows) || messages.contains("RUST_MIN_STACK") => {
                Self::OverLimit(Limit::Stack)
            }
            exit => {
                let said: Vec<_> = messages.lines().filter(|line| !line.starts_with('{')).collect();
                let said = shorten(&said.join("\n"), 600);
                Self::Unexplained(format!("it ended with {exit}\n{said}").trim().into())
            }
        }
    }
}

impl fmt::Display for CompileResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Compiled { .. } => f.write_str("it compiled"),
            Self::Errors(errors) | Self::Denied(errors) => errors
                .iter()
                .take(2)
                .try_for_each(|error| write!(f, "\n{}", shorten(error.rendered.trim(), 3000))),
            Self::OverLimit(how) => write!(f, "compiling it {how}"),
            Self::Unexplained(how) => f.write_str(how),
        }
    }
}
