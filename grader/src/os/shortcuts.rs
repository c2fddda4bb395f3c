//! Shortcuts that make grading faster and change no result. `docs/performance.md` has their gains.

use std::env;

#[derive(Clone, Copy)]
pub enum Shortcut {
    /// `kinds::calls::codegen::generics` compiles the generic code of `std` once for an assignment.
    Generics,
    /// `compile::incremental` keeps the compiler's state between gradings of one file, and
    /// `compile::package::warm_folders` passes that of a package's tests from one submission to the next.
    Incremental,
    /// `run::workers` forks each worker from a server, and starts no new program.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux has one"))]
    ForkServer,
    /// `kinds::calls::batches` tries several tests in one worker.
    Batches,
}

impl Shortcut {
    /// Whether `GRADER_WITHOUT` names this shortcut, as the benchmark does to measure its gain.
    pub(super) fn is_switched_off(self) -> bool {
        let name = match self {
            Self::Generics => "generics",
            Self::Incremental => "incremental",
            Self::ForkServer => "fork-server",
            Self::Batches => "batches",
        };
        env::var("GRADER_WITHOUT").is_ok_and(|names| names.split(',').any(|it| it == name))
    }
}
