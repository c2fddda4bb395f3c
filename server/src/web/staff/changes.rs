//! Shows staff who changed which mark, extension or account.

use askama::Template;
use grader::hosting::HostedAssignment;

use crate::error::Result;
use crate::store::{Change, ChangeFilter, Db};
use crate::web::page::{self, Layout, Reply};
use crate::web::request::SignedInRequest;

const CHANGES_PER_PAGE: u32 = 200;

#[derive(Template)]
#[template(path = "staff/history.html")]
struct HistoryPage {
    layout: Layout,
    changes: Changes,
}

pub struct Changes {
    pub rows: Vec<(String, Change)>,
    pub names_accounts: bool,
    pub names_assignments: bool,
    /// The address of the page with earlier changes, if there are any.
    pub earlier: Option<String>,
}

impl Changes {
    /// Loads one page of changes. Times are in the time zone of `hosted`, or else in UTC.
    pub fn of(db: &Db, filter: &ChangeFilter, hosted: Option<&HostedAssignment>) -> Result<Self> {
        let mut changes = db.changes(filter, CHANGES_PER_PAGE + 1)?;
        let account = filter.account.map(|id| format!("&account={id}")).unwrap_or_default();
        let rest = changes.split_off(changes.len().min(CHANGES_PER_PAGE as usize));
        let earlier =
            rest.first().map(|next| format!("/staff/history?before={}{account}", next.id + 1));
        let with_time = |change: Change| {
            let in_utc = || change.time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string();
            (hosted.map_or_else(in_utc, |hosted| hosted.format_time(change.time)), change)
        };
        Ok(Self {
            rows: changes.into_iter().map(with_time).collect(),
            names_accounts: filter.account.is_none(),
            names_assignments: filter.assignment.is_none(),
            earlier,
        })
    }
}

pub fn show(visit: &SignedInRequest) -> Reply {
    let [account, before] = ["account", "before"].map(|field| visit.form().number(field));
    let filter = ChangeFilter { account, assignment: None, before };
    let changes = visit.app.store.read(|db| Changes::of(db, &filter, None))?;
    page::show(HistoryPage { layout: Layout::new(visit.request, "History"), changes })
}
