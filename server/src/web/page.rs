//! What all pages share: their layout, their headers, and the kinds of response.

use askama::Template;
use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use grader::hosting::{self, Digest, HostedAssignment};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::request::Request;
use crate::app::App;
use crate::error::{Error, Result, log};
use crate::store::{Account, AccountId};

pub type Reply = Result<Response>;

/// The characters that are percent-encoded in a file's name, and in one part of an address.
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
pub const ESCAPED_IN_URL: &AsciiSet = &ESCAPED_IN_NAME.remove(b'@');

#[derive(Default)]
pub struct Layout {
    pub title: String,
    pub account: Option<Account>,
    pub csrf: String,
    pub notice: Option<&'static str>,
    /// Whether the page reloads itself, because it waits for a grader.
    pub refreshes: bool,
}

/// A confirmation that a page shows after a redirect. The URL carries only the variant's name.
#[derive(Clone, Copy, Debug)]
pub enum Notice {
    Saved,
    Password,
    Removed,
    Reloaded,
    Regraded,
}

const NOTICES: [(Notice, &str); 5] = [
    (Notice::Saved, "Saved."),
    (Notice::Password, "Your password is changed, and you are signed out everywhere else."),
    (Notice::Removed, "The account is removed."),
    (Notice::Reloaded, "The course was read again."),
    (Notice::Regraded, "The regrade is applied."),
];

impl Layout {
    pub fn new(request: &Request, title: impl Into<String>) -> Self {
        let is_named = |notice: &Notice| request.form.get("done") == Some(&format!("{notice:?}"));
        Self {
            title: title.into(),
            account: request.account.clone(),
            csrf: request.cookie.as_deref().map(form_token).unwrap_or_default(),
            notice: NOTICES.iter().find(|(notice, _)| is_named(notice)).map(|(_, text)| *text),
            refreshes: false,
        }
    }

    pub fn is_staff(&self) -> bool {
        self.account.as_ref().is_some_and(Account::is_staff)
    }
}

/// The token that every form carries, to show that it comes from one of our pages.
pub fn form_token(cookie: &str) -> String {
    Digest::of(&["form", cookie]).as_str().to_owned()
}

pub fn assignment_path(hosted: &HostedAssignment) -> String {
    format!("/assignments/{}", utf8_percent_encode(hosted.name(), ESCAPED_IN_URL))
}

pub fn class_path(hosted: &HostedAssignment) -> String {
    format!("/staff{}", assignment_path(hosted))
}

pub fn student_path(hosted: &HostedAssignment, student: AccountId) -> String {
    format!("{}/students/{student}", class_path(hosted))
}

pub fn show(template: impl Template) -> Reply {
    let html = template.render().map_err(|cause| Error::machine("can't make a page", cause))?;
    Ok(Html(html).into_response())
}

pub fn redirect(path: &str) -> Reply {
    Ok(Redirect::to(path).into_response())
}

pub fn redirect_with(path: &str, notice: Notice) -> Reply {
    redirect(&format!("{path}?done={notice:?}"))
}

/// Sends a file as an attachment, never inline: a student's file could be a page with a script.
pub fn download(name: &str, content: impl Into<Body>) -> Reply {
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, ESCAPED_IN_NAME));
    let headers =
        [(CONTENT_TYPE, "application/octet-stream".to_owned()), (CONTENT_DISPOSITION, disposition)];
    Ok((headers, content.into()).into_response())
}

/// Returns a `data:` URL that contains the whole CSV file, so that the server needn't store it.
pub fn csv_link(csv: &[u8]) -> String {
    format!("data:text/csv;base64,{}", BASE64_STANDARD.encode(csv))
}

pub fn style(_: &App, _: &Request) -> Reply {
    Ok(asset("text/css", [hosting::STYLE, include_str!("style.css")].concat()))
}

pub fn script(_: &App, _: &Request) -> Reply {
    Ok(asset("text/javascript", hosting::SCRIPT.into()))
}

pub fn live_script(_: &App, _: &Request) -> Reply {
    Ok(asset("text/javascript", include_str!("live.js").into()))
}

fn asset(kind: &str, text: String) -> Response {
    let kind = format!("{kind}; charset=utf-8");
    ([(CONTENT_TYPE, &*kind), (CACHE_CONTROL, "max-age=600")], text).into_response()
}

pub async fn add_security_headers(mut response: Response) -> Response {
    // Inline styles are allowed because the overview's bars use them.
    const POLICY: &str = "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; \
                          connect-src 'self'; img-src 'self' data:; \
                          form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct ErrorPage<'a> {
    layout: Layout,
    why: &'a str,
    back: &'a str,
}

/// Returns an error's status and what a client may be told of it. Internal errors are logged.
pub fn explain(error: &Error) -> (StatusCode, String) {
    if error.is_internal() {
        log(format!("error: {error}"));
    }
    let status = match error {
        Error::Unusable(_) => StatusCode::UNPROCESSABLE_ENTITY,
        Error::WrongPassword => StatusCode::UNAUTHORIZED,
        Error::Forbidden(_) => StatusCode::FORBIDDEN,
        Error::NotFound(_) => StatusCode::NOT_FOUND,
        Error::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Error::TooMany(_) => StatusCode::TOO_MANY_REQUESTS,
        Error::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
        Error::Machine(_) => {
            let why = "the server failed, and stored nothing. Try again, and tell the staff if it goes on";
            return (StatusCode::INTERNAL_SERVER_ERROR, why.into());
        }
    };
    (status, error.to_string())
}

/// Adds a full stop to a message, and a capital unless it begins with an id or a file name.
pub fn sentence(message: &str) -> String {
    let first = message.split(' ').next().unwrap_or_default();
    let mut text = format!("{}.", message.trim_end().trim_end_matches('.'));
    if first.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'\'') {
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    }
    text
}

pub fn refusal(request: &Request, error: Error) -> Response {
    let ((status, why), path) = (explain(&error), request.head.uri.path());
    let title = match request.head.method {
        Method::POST if path.ends_with("/submissions") || path.ends_with("/reports") => {
            "Nothing was handed in"
        }
        Method::POST => "That wasn't done",
        _ => "That can't be shown",
    };
    let referrer = request.header("Referer").and_then(|address| address.parse::<Uri>().ok());
    let back = referrer.as_ref().map(Uri::path).filter(|path| is_local(path)).unwrap_or("/");
    let page = show(ErrorPage { layout: Layout::new(request, title), why: &sentence(&why), back });
    (status, page.unwrap_or_default()).into_response()
}

/// Whether a browser would treat `path` as a path on this server, and not as another site.
pub fn is_local(path: &str) -> bool {
    path.starts_with('/')
        && !path.contains("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

pub async fn not_found() -> Response {
    let layout = Layout { title: "There is no such page".into(), ..Layout::default() };
    let page = show(ErrorPage { layout, why: "Check the address.", back: "/" });
    (StatusCode::NOT_FOUND, page.unwrap_or_default()).into_response()
}
