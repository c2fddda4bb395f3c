//! The real `grader-server`, on loopback, with a small model-written course.

mod access;
mod accounts;
#[cfg(target_os = "linux")]
mod browser;
mod client;
mod deadlines;
mod durability;
mod handing_in;
mod handout;
mod harness;
mod marking;
mod partners;
mod results;
mod scores;
mod standing;
mod submit;
