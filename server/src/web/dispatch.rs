//! Runs before every page. It finds who is asking, and checks that they may and that a posted form
//! is one of ours.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{ConnectInfo, RawPathParams, Request, State};
use axum::http::Method;
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};

use super::body::{self, Form};
use super::page::{self, Reply};
use super::sign_in;
use super::visit::{Call, Visit};
use crate::app::App;
use crate::problem::{Problem, Result};
use crate::store::Account;
use crate::sync::blocking;

/// A page's function. The variant says who may request the page.
#[derive(Clone, Copy)]
pub enum Handler {
    Anyone(fn(&App, &Call) -> Reply),
    /// Open to anyone. The function gets the result of checking the form's `account` and
    /// `password`.
    Password(fn(&App, &Call, Result<Account>) -> Reply),
    SignedIn(fn(&Visit) -> Reply),
    Staff(fn(&Visit) -> Reply),
}

pub fn to(method: MethodFilter, handler: Handler) -> MethodRouter<Arc<App>> {
    on(
        method,
        async move |State(app): State<Arc<App>>,
                    ConnectInfo(peer): ConnectInfo<SocketAddr>,
                    parts: RawPathParams,
                    request: Request| {
            let (head, body) = request.into_parts();
            let mut call = Call::new(head, &parts, peer);
            let response = admit(&app, &mut call, body, handler).await;
            response.unwrap_or_else(|problem| page::refusal(&call, problem))
        },
    )
}

async fn admit(app: &Arc<App>, call: &mut Call, body: Body, handler: Handler) -> Result<Response> {
    let arrived = Instant::now();
    if let Some(cookie) = call.cookie.clone() {
        call.account = blocking(app, move |app| app.store.read(|db| db.session(&cookie))).await?;
    }
    let (permit, max) = match &call.account {
        Some(account) => (Some(app.requests.acquire(account.id).await), body::MAX_SIGNED_IN),
        None => (None, body::MAX_ANONYMOUS),
    };
    let received = body::receive(body, max, arrived).await;
    match (handler, &call.account) {
        (Handler::SignedIn(_) | Handler::Staff(_), None) => return Ok(sign_in::ask(call)),
        (Handler::Staff(_), Some(account)) if !account.is_staff() => {
            return Err(Problem::Forbidden("this page is for staff"));
        }
        _ => {}
    }
    if call.head.method == Method::POST {
        let body::Received { content, time } = received?;
        let form = Form::parse(call.header("Content-Type").unwrap_or_default(), content).await?;
        (call.form, call.received) = (Arc::new(form), time);
        refuse_forgery(call)?;
    }
    let mut checked = Err(Problem::WrongPassword);
    if let Handler::Password(_) = handler {
        let [name, password] = ["account", "password"].map(|field| call.form.exactly(field));
        checked = app.authenticator.check(name, password, call.address).await;
    }
    let call = call.clone();
    blocking(app, move |app| {
        let _permit = permit;
        match (handler, &call.account) {
            (Handler::Anyone(handle), _) => handle(app, &call),
            (Handler::Password(handle), _) => handle(app, &call, checked),
            (Handler::SignedIn(handle) | Handler::Staff(handle), Some(account)) => {
                handle(&Visit { app, account, call: &call })
            }
            (_, None) => Ok(sign_in::ask(&call)),
        }
    })
    .await
}

/// Another site can make a browser post, but can neither read our cookie nor hide where it comes from.
fn refuse_forgery(call: &Call) -> Result<()> {
    let is_ours =
        call.header("Sec-Fetch-Site").is_none_or(|site| ["same-origin", "none"].contains(&site));
    let has_token =
        call.cookie.as_ref().is_some_and(|it| call.form.exactly("csrf") == page::form_token(it));
    (is_ours && has_token).then_some(()).ok_or(Problem::Forbidden(
        "this form is out of date, or from another site. Load its page again, with cookies allowed",
    ))
}
