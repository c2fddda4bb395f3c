//! Signing in and out, passwords, and the first account.

use askama::Template;
use axum::http::Method;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Response};
use grader::hosting::{Digest, Member};
use percent_encoding::utf8_percent_encode;

use super::page::{self, Done, Frame, Reply};
use super::staff::accounts;
use super::visit::{COOKIE, Call, Visit};
use crate::app::App;
use crate::passwords::{self, Hash};
use crate::problem::{Problem, Result, reject};
use crate::store::{Account, Db, Role, SESSION_TIME};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    frame: Frame,
    next: &'a str,
    account: &'a str,
    trouble: Option<String>,
}

#[derive(Template)]
#[template(path = "setup.html")]
struct Setup {
    frame: Frame,
}

#[derive(Template)]
#[template(path = "password.html")]
struct ChangePassword<'a> {
    frame: Frame,
    account: &'a str,
}

fn with_cookie(call: &Call, cookie: &str, response: Response) -> Response {
    let seconds = if cookie.is_empty() { 0 } else { SESSION_TIME.as_secs() };
    let secure = if call.is_https() { "; Secure" } else { "" };
    let line =
        format!("{COOKIE}={cookie}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(SET_COOKIE, line)], response).into_response()
}

/// Shows a form to a visitor who isn't signed in. They get a cookie that signs nobody in, so that
/// the form can have its token.
fn show_anonymous<T: Template>(
    call: &Call,
    title: &str,
    template: impl FnOnce(Frame) -> T,
) -> Reply {
    if call.cookie.is_some() {
        return page::show(template(Frame::new(call, title)));
    }
    let cookie = passwords::token()?;
    let frame = Frame { csrf: page::form_token(&cookie), ..Frame::new(call, title) };
    Ok(with_cookie(call, &cookie, page::show(template(frame))?))
}

/// A session always gets a new cookie, so that a cookie which somebody planted is worth nothing.
fn begin_session(db: &Db, call: &Call, account: &Account, response: Response) -> Reply {
    let cookie = passwords::token()?;
    call.cookie.as_deref().map(|old| db.end_session(old)).transpose()?;
    db.begin_session(account.id, &cookie)?;
    Ok(with_cookie(call, &cookie, response))
}

/// Answers a visitor who must sign in to see the page.
pub fn ask(call: &Call) -> Response {
    if call.head.method == Method::POST {
        let why = "you are not signed in any more. Sign in, and try again";
        return page::refusal(call, Problem::Forbidden(why));
    }
    let query = match call.head.uri.path() {
        "/" => String::new(),
        path => format!("?next={}", utf8_percent_encode(path, page::ESCAPED_IN_URL)),
    };
    page::go_to(&format!("/sign-in{query}")).unwrap_or_default()
}

fn next(call: &Call) -> &str {
    call.form.get("next").filter(|path| page::is_local(path)).unwrap_or("/")
}

pub fn form(_: &App, call: &Call) -> Reply {
    let next = next(call);
    if call.account.is_some() {
        return page::go_to(next);
    }
    show_anonymous(call, "Sign in", |frame| SignIn { frame, next, account: "", trouble: None })
}

pub fn sign_in(app: &App, call: &Call, checked: Result<Account>) -> Reply {
    match checked {
        Ok(account) => {
            app.store.write(|db| begin_session(db, call, &account, page::go_to(next(call))?))
        }
        Err(problem) => {
            let (status, why) = page::explain(&problem);
            let (account, trouble) = (call.form.exactly("account"), Some(page::sentence(&why)));
            let form =
                SignIn { frame: Frame::new(call, "Sign in"), next: next(call), account, trouble };
            Ok((status, page::show(form)?).into_response())
        }
    }
}

pub fn sign_out(Visit { app, call, .. }: &Visit) -> Reply {
    app.store.write(|db| db.end_session(call.cookie.as_deref().unwrap_or_default()))?;
    Ok(with_cookie(call, "", page::go_to("/sign-in")?))
}

fn new_password(call: &Call) -> Result<Hash> {
    let [new, again] = ["new", "again"].map(|field| call.form.exactly(field));
    if new != again {
        return reject("the two new passwords differ");
    }
    Hash::of(new)
}

pub fn password_form(Visit { call, account, .. }: &Visit) -> Reply {
    let frame = Frame::new(call, "Change your password");
    page::show(ChangePassword { frame, account: &account.name })
}

pub fn change_password(app: &App, call: &Call, checked: Result<Account>) -> Reply {
    let (account, password) = (checked?, new_password(call)?);
    app.store.write(|db| {
        db.set_password(account.id, &password)?;
        db.recorder(&account.name, &account).event("Password changed")?;
        begin_session(db, call, &account, page::go_on("/", Done::Password)?)
    })
}

fn check_setup(app: &App, db: &Db, call: &Call) -> Result<()> {
    // Digests are compared, so that the time taken reveals nothing of the token.
    let is_right = Digest::of(&[call.part("token")]) == Digest::of(&[&app.setup_token]);
    if is_right && !db.has_staff()? {
        return Ok(());
    }
    Err(Problem::NotFound("this link is used up, or from an earlier start of the server".into()))
}

pub fn setup_form(app: &App, call: &Call) -> Reply {
    app.store.read(|db| check_setup(app, db, call))?;
    show_anonymous(call, "Make your staff account", |frame| Setup { frame })
}

pub fn set_up(app: &App, call: &Call) -> Reply {
    app.store.read(|db| check_setup(app, db, call))?;
    let member = Member::new(call.form.exactly("account"), "");
    let password = new_password(call)?;
    app.store.write(|db| {
        check_setup(app, db, call)?;
        let account = accounts::create(db, &member.id, &member, Role::Staff, &password)?;
        begin_session(db, call, &account, page::go_to("/")?)
    })
}
