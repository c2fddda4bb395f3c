//! Decides who is who, for `class` and the server alike.
//!
//! A download, a roster, a gradebook and the server's accounts each know a student by different
//! ids. [`read`] turns a sheet into identities, and [`Matcher`] compares them with the people who
//! are known already. Where the ids conflict, it reports an error and doesn't guess.

mod github;
mod matcher;
mod names;
mod owner;
mod roster;
mod worksheet;

pub use matcher::{Id, Identity, Issuer, Matcher};
pub use owner::{Certainty, check_owner};
pub use roster::{
    ID_TITLES, PersonRow, Purpose, is_canvas, is_roster_header, read, rows_without_id,
};
pub use worksheet::Worksheet;
