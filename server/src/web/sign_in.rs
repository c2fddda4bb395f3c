//! Signing in and out, passwords, and the first account.

use askama::Template;
use axum::http::Method;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Response};
use grader::hosting::{Digest, Member};
use percent_encoding::utf8_percent_encode;

use super::page::{self, Layout, Notice, Reply};
use super::request::{COOKIE, Request, SignedInRequest};
use super::staff::accounts;
use crate::app::App;
use crate::error::{Error, Result, reject};
use crate::passwords::{self, PasswordHash};
use crate::store::{Account, Db, Role, SESSION_TIME};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    layout: Layout,
    next: &'a str,
    account: &'a str,
    trouble: Option<String>,
}

#[derive(Template)]
#[template(path = "setup.html")]
struct SetupPage {
    layout: Layout,
}

#[derive(Template)]
#[template(path = "password.html")]
struct PasswordPage<'a> {
    layout: Layout,
    account: &'a str,
}

fn with_cookie(request: &Request, cookie: &str, response: Response) -> Response {
    let seconds = if cookie.is_empty() { 0 } else { SESSION_TIME.as_secs() };
    let secure = if request.is_https() { "; Secure" } else { "" };
    let line =
        format!("{COOKIE}={cookie}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(SET_COOKIE, line)], response).into_response()
}

/// Shows a form to a visitor who isn't signed in. They get a cookie that belongs to no session,
/// because the form's CSRF token is derived from a cookie.
fn show_anonymous<T: Template>(
    request: &Request,
    title: &str,
    template: impl FnOnce(Layout) -> T,
) -> Reply {
    if request.cookie.is_some() {
        return page::show(template(Layout::new(request, title)));
    }
    let cookie = passwords::token()?;
    let layout = Layout { csrf: page::form_token(&cookie), ..Layout::new(request, title) };
    Ok(with_cookie(request, &cookie, page::show(template(layout))?))
}

/// Signs the account in with a new cookie, so that a cookie planted by an attacker is useless.
fn begin_session(db: &Db, request: &Request, account: &Account, response: Response) -> Reply {
    let cookie = passwords::token()?;
    request.cookie.as_deref().map(|old| db.end_session(old)).transpose()?;
    db.begin_session(account.id, &cookie)?;
    Ok(with_cookie(request, &cookie, response))
}

/// Redirects a visitor to the sign-in page, or refuses their request if it posts a form.
pub fn ask(request: &Request) -> Response {
    if request.head.method == Method::POST {
        let why = "you are not signed in any more. Sign in, and try again";
        return page::refusal(request, Error::Forbidden(why));
    }
    let query = match request.head.uri.path() {
        "/" => String::new(),
        path => format!("?next={}", utf8_percent_encode(path, page::ESCAPED_IN_URL)),
    };
    page::redirect(&format!("/sign-in{query}")).unwrap_or_default()
}

fn next(request: &Request) -> &str {
    request.form.get("next").filter(|path| page::is_local(path)).unwrap_or("/")
}

pub fn form(_: &App, request: &Request) -> Reply {
    let next = next(request);
    if request.account.is_some() {
        return page::redirect(next);
    }
    show_anonymous(request, "Sign in", |layout| SignInPage {
        layout,
        next,
        account: "",
        trouble: None,
    })
}

pub fn sign_in(app: &App, request: &Request, checked: Result<Account>) -> Reply {
    match checked {
        Ok(account) => app
            .store
            .write(|db| begin_session(db, request, &account, page::redirect(next(request))?)),
        Err(error) => {
            let (status, why) = page::explain(&error);
            let (account, trouble) = (request.form.raw("account"), Some(page::sentence(&why)));
            let form = SignInPage {
                layout: Layout::new(request, "Sign in"),
                next: next(request),
                account,
                trouble,
            };
            Ok((status, page::show(form)?).into_response())
        }
    }
}

pub fn sign_out(SignedInRequest { app, request, .. }: &SignedInRequest) -> Reply {
    app.store.write(|db| db.end_session(request.cookie.as_deref().unwrap_or_default()))?;
    Ok(with_cookie(request, "", page::redirect("/sign-in")?))
}

fn new_password(request: &Request) -> Result<PasswordHash> {
    let [new, again] = ["new", "again"].map(|field| request.form.raw(field));
    if new != again {
        return reject("the two new passwords differ");
    }
    PasswordHash::of(new)
}

pub fn password_form(SignedInRequest { request, account, .. }: &SignedInRequest) -> Reply {
    let layout = Layout::new(request, "Change your password");
    page::show(PasswordPage { layout, account: &account.name })
}

pub fn change_password(app: &App, request: &Request, checked: Result<Account>) -> Reply {
    let (account, password) = (checked?, new_password(request)?);
    app.store.write(|db| {
        db.set_password(account.id, &password)?;
        db.recorder(&account.name, &account).event("Password changed")?;
        begin_session(db, request, &account, page::redirect_with("/", Notice::Password)?)
    })
}

fn check_setup(app: &App, db: &Db, request: &Request) -> Result<()> {
    // Digests are compared, so that the time taken reveals nothing of the token.
    let is_right = Digest::of(&[request.param("token")]) == Digest::of(&[&app.setup_token]);
    if is_right && !db.has_staff()? {
        return Ok(());
    }
    Err(Error::NotFound("this link is used up, or from an earlier start of the server".into()))
}

pub fn setup_form(app: &App, request: &Request) -> Reply {
    app.store.read(|db| check_setup(app, db, request))?;
    show_anonymous(request, "Make your staff account", |layout| SetupPage { layout })
}

pub fn set_up(app: &App, request: &Request) -> Reply {
    app.store.read(|db| check_setup(app, db, request))?;
    let member = Member::new(request.form.raw("account"), "");
    let password = new_password(request)?;
    app.store.write(|db| {
        check_setup(app, db, request)?;
        let account = accounts::create(db, &member.id, &member, Role::Staff, &password)?;
        begin_session(db, request, &account, page::redirect("/")?)
    })
}
