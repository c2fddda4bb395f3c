//! The tools of those who write assignments.

pub mod audit;
pub mod bless;
pub mod generate;
pub mod init;
mod mutants;
pub mod new;
mod oracle;
mod patterns;
pub mod sample;
mod seeds;
mod signatures;
pub mod validate;

pub use oracle::reference;

/// Is told what is being done, how much of it is done, and of how much.
pub type Progress<'a> = &'a (dyn Fn(&str, usize, usize) + Sync);
