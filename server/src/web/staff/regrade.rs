//! A regrade runs beside the standing grades, and replaces them only when staff apply it.

use std::sync::Arc;

use askama::Template;
use grader::hosting::{self, Change, Hosted, Points};

use crate::problem::Problem;
use crate::standings;
use crate::store::{Tally, Version};
use crate::web::page::{self, Done, Frame, Reply};
use crate::web::visit::Visit;

#[derive(Template)]
#[template(path = "staff/regrade.html")]
struct Preview<'a> {
    frame: Frame,
    hosted: &'a Hosted,
    path: String,
    tally: Tally,
    changes: Vec<Change>,
    earlier_maximum: Option<Points>,
}

impl Tally {
    fn is_finished(&self) -> bool {
        self.graded + self.failed == self.all
    }
}

fn path(hosted: &Hosted) -> String {
    format!("{}/regrade", page::class_path(hosted))
}

pub fn begin(visit: &Visit) -> Reply {
    let earlier = visit.hosted()?;
    visit.app.read_course()?;
    let hosted = visit.hosted()?;
    if Arc::ptr_eq(&earlier, &hosted) || hosted.unfit.is_some() {
        return Err(Problem::Unusable(visit.app.course().problems.join("\n")));
    }
    visit.app.store.write(|db| db.begin_trial(hosted.name()))?;
    visit.app.bell.ring();
    page::go_to(&path(&hosted))
}

pub fn preview(visit: &Visit) -> Reply {
    let hosted = &*visit.hosted()?;
    visit.app.store.read(|db| {
        let tally = db.tally(hosted.name(), Version::Trial, &hosted.edition)?;
        let (mut changes, mut earlier_maximum) = (Vec::new(), None);
        if tally.is_finished() {
            let standing = standings::of_class(db, hosted, Version::Standing)?;
            changes = standings::of_class(db, hosted, Version::Trial)?.changes_since(&standing);
            let most = hosted.max_score();
            earlier_maximum =
                standing.rows().iter().map(|row| row.out_of(most)).find(|it| *it != most);
        }
        let frame = Frame { refreshes: !tally.is_finished(), ..Frame::new(visit.call, "Regrade") };
        page::show(Preview { frame, hosted, path: path(hosted), tally, changes, earlier_maximum })
    })
}

pub fn apply(visit: &Visit) -> Reply {
    let hosted = visit.hosted()?;
    visit.app.store.write(|db| {
        let tally = db.tally(hosted.name(), Version::Trial, &hosted.edition)?;
        if tally.all == 0 || !tally.is_finished() || tally.outdated > 0 {
            return Err(Problem::Unusable(
                "there is no finished preview with the present tests".into(),
            ));
        }
        db.apply_trial(hosted.name())
    })?;
    page::go_on(&page::class_path(&hosted), Done::Regraded)
}

pub fn discard(visit: &Visit) -> Reply {
    let hosted = visit.hosted()?;
    visit.app.store.write(|db| db.discard_trial(hosted.name()))?;
    page::go_to(&page::class_path(&hosted))
}
