//! Drives the real binary on real files.

mod arguments;
mod assignments;
#[cfg(target_os = "linux")]
mod containment;
mod course;
mod feedback;
mod formats;
mod harness;
mod limits;
#[cfg(target_os = "linux")]
mod machine_faults;
mod partial_credit;
#[cfg(target_os = "linux")]
mod processes;
mod rules;
mod saved_files;
mod secrets;
#[cfg(feature = "staff")]
mod staff;
mod types;
