//! "Mark the next": sends each marker to a student whom no other marker has open.

use std::collections::{HashMap, HashSet};

use askama::Template;
use grader::hosting::{FILE_CHANGED, HostedAssignment, Row};

use crate::error::Result;
use crate::standings;
use crate::store::{Account, OpenPage};
use crate::web::page::{self, Layout, Reply};
use crate::web::request::SignedInRequest;

#[derive(Template)]
#[template(path = "staff/nobody_next.html")]
struct NobodyNextPage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    taken: Vec<(OpenPage, Account)>,
}

/// Whether the student has handed in other work since their marks were given.
pub fn has_outdated_marks(row: &Row) -> bool {
    row.notes.iter().any(|note| note == FILE_CHANGED)
}

pub fn needs_marking(row: &Row) -> bool {
    row.score.is_some() && (row.marks.contains(&None) || has_outdated_marks(row))
}

/// Finds the next student after `after` who needs marking and whom no other marker has open. Claims
/// that student for the visitor, and returns the path of their page.
pub fn claim(
    visit: &SignedInRequest,
    hosted: &HostedAssignment,
    after: Option<&Account>,
) -> Result<Option<String>> {
    let (store, name, marker) = (&visit.app.store, hosted.name(), visit.account.id);
    let (class, accounts) =
        store.read(|db| Ok((standings::of_class(db, hosted)?, db.accounts()?)))?;
    let ids: HashMap<_, _> = accounts.iter().map(|account| (&account.name, account.id)).collect();
    let after = after.map_or("", |account| &account.name);
    let mut open = Vec::from_iter(class.rows());
    open.retain(|row| needs_marking(row) && row.student != after);
    open.sort_by_key(|row| row.student.as_str() < after);
    // Choosing and claiming are one transaction, so two markers can't both get the same student.
    store.write(|db| {
        let mut taken = HashSet::new();
        for claim in db.claims_of_others(name, marker)? {
            taken.extend(db.team_of(name, claim.student)?.members().map(|it| it.id));
        }
        let next = open.iter().map(|row| ids[&row.student]).find(|id| !taken.contains(id));
        next.map_or_else(|| db.end_claim(name, marker), |id| db.claim(name, marker, id))?;
        Ok(next.map(|id| page::student_path(hosted, id)))
    })
}

pub fn go(visit: &SignedInRequest) -> Reply {
    let hosted = &*visit.hosted()?;
    if let Some(path) = claim(visit, hosted, None)? {
        return page::redirect(&path);
    }
    let taken = visit.app.store.read(|db| {
        let claims = db.claims_of_others(hosted.name(), visit.account.id)?.into_iter();
        claims.map(|claim| db.account(claim.student).map(|student| (claim, student))).collect()
    })?;
    let layout = Layout::new(visit.request, "Nobody is left for you to mark");
    page::show(NobodyNextPage { layout, hosted, taken })
}
