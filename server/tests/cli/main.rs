//! The real `grader-server`, on loopback, with a small model-written course.

mod access;
mod accounts;
#[cfg(target_os = "linux")]
mod browser;
mod client;
mod deadlines;
mod durability;
mod forms;
mod handing_in;
mod handout;
mod harness;
mod markers;
mod marking;
mod packages;
mod partners;
mod results;
mod rosters;
mod scores;
mod standing;
mod submit;
mod versions;
