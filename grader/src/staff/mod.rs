//! What only staff use, and students therefore don't build.

pub mod author;
pub mod bundle;
pub mod class;
mod crate_root;
mod deadline;
pub mod download;
pub mod evidence;
mod handin;
pub mod handout;
pub mod hosting;
mod identity;
mod own_source;
mod sheet;

pub use deadline::Deadline;
pub use handin::read_submission;
