//! The texts of the notes that ask staff to look at a student's row.

pub const STRANGER: &str = "not on the roster";
pub const ALONE_IN_GROUP: &str = "alone in their group";
pub const ONLY_IN_GROUPS: &str = "known only from the groups; is the id right?";
pub const NOT_IN_GRADEBOOK: &str = "not in the gradebook";
pub const UNATTRIBUTED: &str = "the download doesn't say whose this is";

pub const NO_TIME: &str = "`late` was not applied: the time of the hand-in is unknown";
pub const NO_DUE: &str = "`late` was not applied: the assignment has no `due`";
pub const WITHIN_EXTENSION: &str = "marked late, and taken to be within the extension";
pub const DAYS_UNKNOWN: &str = "marked late, counted as 1 day: the platform doesn't say how late";
pub const DAYS_ROUNDED: &str = "Moodle rounds the lateness down, so another day may have begun";
pub const OTHER_DEADLINE: &str =
    "Moodle and `due` disagree on whether this is late, and Moodle was followed";

pub const ABOUT_PEOPLE: [&str; 5] =
    [STRANGER, ALONE_IN_GROUP, ONLY_IN_GROUPS, NOT_IN_GRADEBOOK, UNATTRIBUTED];
pub const ABOUT_LATENESS: [&str; 6] =
    [NO_TIME, NO_DUE, WITHIN_EXTENSION, DAYS_UNKNOWN, DAYS_ROUNDED, OTHER_DEADLINE];
