//! Tests the real `grader` binary on real files.

mod arguments;
mod assignments;
mod batches;
mod checkers;
#[cfg(target_os = "linux")]
mod containment;
#[cfg(feature = "staff")]
mod course;
mod drivers;
mod feedback;
mod follow_through;
mod formats;
mod harness;
mod language;
mod limits;
#[cfg(target_os = "linux")]
mod machine_faults;
mod meaning;
#[cfg(target_os = "linux")]
mod old_landlock;
#[cfg(feature = "staff")]
mod other_machines;
mod packages;
mod panics;
mod partial_credit;
#[cfg(target_os = "linux")]
mod processes;
mod programs;
mod rules;
mod saved_files;
mod secrets;
#[cfg(feature = "staff")]
mod staff;
mod types;
