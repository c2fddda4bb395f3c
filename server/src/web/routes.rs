//! Every route, with who may use it.

use std::sync::Arc;

use axum::Router;
use axum::routing::MethodFilter;

use super::dispatch::{self, Handler::*};
use super::staff::{
    accounts, changes, class, exceptions, marking, marks, next, passwords, regrade, roster,
};
use super::{api, assignment, handout, home, page, partners, receipt, sign_in};
use crate::app::App;

const GET: MethodFilter = MethodFilter::GET;
const POST: MethodFilter = MethodFilter::POST;

pub fn all() -> Router<Arc<App>> {
    #[rustfmt::skip]
    let pages = [
        (GET, "/style.css", Anyone(page::style)),
        (GET, "/sort.js", Anyone(page::script)),
        (GET, "/live.js", Anyone(page::live_script)),
        (GET, "/sign-in", Anyone(sign_in::form)),
        (POST, "/sign-in", Password(sign_in::sign_in)),
        (GET, "/setup/{token}", Anyone(sign_in::setup_form)),
        (POST, "/setup/{token}", Anyone(sign_in::set_up)),

        (GET, "/", SignedIn(home::show)),
        (POST, "/sign-out", SignedIn(sign_in::sign_out)),
        (GET, "/password", SignedIn(sign_in::password_form)),
        (POST, "/password", Password(sign_in::change_password)),
        (GET, "/assignments/{assignment}", SignedIn(assignment::show)),
        (GET, "/assignments/{assignment}/handout", SignedIn(handout::show)),
        (GET, "/assignments/{assignment}/handout/{picture}", SignedIn(handout::picture)),
        (POST, "/assignments/{assignment}/submissions", SignedIn(assignment::submit)),
        (POST, "/assignments/{assignment}/reports", SignedIn(assignment::hand_in_report)),
        (POST, "/assignments/{assignment}/partner", SignedIn(partners::name)),
        (GET, "/receipts/{receipt}", SignedIn(receipt::show)),
        (GET, "/receipts/{receipt}/file", SignedIn(receipt::download)),
        (POST, "/receipts/{receipt}/token", SignedIn(receipt::spend_token)),

        (POST, "/staff/reload", Staff(class::reload)),
        (POST, "/staff/receipts/{receipt}/aside", Staff(receipt::set_aside)),
        (GET, "/staff/accounts", Staff(accounts::list)),
        (POST, "/staff/accounts", Staff(accounts::add)),
        (POST, "/staff/roster", Staff(roster::upload)),
        (POST, "/staff/roster/apply", Staff(roster::apply)),
        (GET, "/staff/history", Staff(changes::show)),
        (POST, "/staff/passwords", Staff(passwords::reset_unused)),
        (GET, "/staff/accounts/{account}", Staff(accounts::show)),
        (POST, "/staff/accounts/{account}", Staff(accounts::edit)),
        (POST, "/staff/accounts/{account}/status", Staff(accounts::change_status)),
        (POST, "/staff/accounts/{account}/password", Staff(passwords::reset)),
        (POST, "/staff/accounts/{account}/remove", Staff(accounts::remove)),
        (GET, "/staff/assignments/{assignment}", Staff(class::overview)),
        (POST, "/staff/assignments/{assignment}/settings", Staff(class::change_settings)),
        (GET, "/staff/assignments/{assignment}/grades.csv", Staff(class::grades)),
        (GET, "/staff/assignments/{assignment}/submissions.zip", Staff(class::submissions)),
        (POST, "/staff/assignments/{assignment}/gradebook", Staff(class::gradebook)),
        (GET, "/staff/assignments/{assignment}/regrade", Staff(regrade::preview)),
        (POST, "/staff/assignments/{assignment}/regrade", Staff(regrade::begin)),
        (POST, "/staff/assignments/{assignment}/regrade/apply", Staff(regrade::apply)),
        (POST, "/staff/assignments/{assignment}/regrade/discard", Staff(regrade::discard)),
        (GET, "/staff/assignments/{assignment}/students/{account}", Staff(marking::show)),
        (GET, "/staff/assignments/{assignment}/next", Staff(next::go)),
        (POST, "/staff/assignments/{assignment}/students/{account}/marks", Staff(marks::save)),
        (POST, "/staff/assignments/{assignment}/students/{account}/exception", Staff(exceptions::save)),
        (POST, "/staff/assignments/{assignment}/students/{account}/partner", Staff(partners::assign)),
    ];
    let add = |router: Router<_>, (method, path, handler)| {
        router.route(path, dispatch::to(method, handler))
    };
    pages
        .into_iter()
        .fold(Router::new(), add)
        .route("/api/v1/assignments/{assignment}/submissions", axum::routing::post(api::submit))
        .fallback(page::not_found)
        .method_not_allowed_fallback(page::not_found)
        .layer(axum::middleware::map_response(page::add_security_headers))
}
