//! The tools of those who write assignments.

pub mod audit;
pub mod bless;
pub mod bundle;
mod crate_root;
pub mod handout;
pub mod init;
mod mutants;
pub mod new;
mod own_source;
mod patterns;
mod seeds;
mod signatures;
pub mod summary;
pub mod validate;

/// Is told what is being done, how much of it is done, and of how much.
pub type Progress<'a> = &'a (dyn Fn(&str, usize, usize) + Sync);
