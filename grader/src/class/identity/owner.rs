//! Decides whether a roster's row may change the account that one of its ids points to.
//!
//! An account outlives a roster, and the next roster may use its number for somebody else. That
//! person would get the account's work, so a matching id alone is not enough.

use super::matcher::{Identity, Issuer};
use super::names::{self, Similarity};

#[derive(Clone, Copy, PartialEq)]
pub enum Certainty {
    Sure,
    /// The row may correct the owner's details or describe somebody else. Only staff can tell.
    Doubtful,
}

/// Fails, with the reason, if `row` seems to describe someone other than `owner`.
pub fn check_owner(row: &Identity, owner: &Identity) -> Result<Certainty, String> {
    let (account, similarity) = (&owner.ids[0], names::compare(&row.name, &owner.name));
    let mut shared = row.ids.iter().filter(|id| owner.has(id));
    if !row.ids.iter().any(|id| id.is_same(account) || id.text == account.text) {
        // Accounts are named by school ids, so an unknown first id would make a new account.
        let has_new_id = row.ids[0].issuer == Issuer::School && !owner.has(&row.ids[0]);
        return match shared.next() {
            Some(id) if has_new_id || similarity != Similarity::Compatible => {
                Err(already_taken(&id.text, row, owner))
            }
            _ => Ok(Certainty::Sure),
        };
    }
    let is_confirmed = shared.any(|id| id.is_address() || !id.is_same(account));
    let are_named = !row.name.is_empty() && !owner.name.is_empty();
    match (similarity, row.has_other_address(owner)) {
        (Similarity::Compatible, true) if !is_confirmed && !are_named => Ok(Certainty::Doubtful),
        (Similarity::Compatible, _) => Ok(Certainty::Sure),
        (_, false) if is_confirmed => Ok(Certainty::Sure),
        (Similarity::Partial, false) => Ok(Certainty::Doubtful),
        (Similarity::Partial, true) if is_confirmed => Ok(Certainty::Doubtful),
        _ => Err(already_taken(&account.text, row, owner)),
    }
}

fn already_taken(id: &str, row: &Identity, owner: &Identity) -> String {
    format!(
        "`{id}` is already an id of {}, but this row is for {}. If they are one person, correct \
         the account on its page first. If not, give this row an id of its own",
        owner.label(),
        row.label()
    )
}
