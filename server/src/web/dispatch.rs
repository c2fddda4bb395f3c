//! Runs before every page. It identifies the visitor, checks that they may request the page, and
//! checks that a posted form came from one of the server's own pages.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{self, ConnectInfo, RawPathParams, State};
use axum::http::Method;
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};

use super::body::{self, Form};
use super::page::{self, Reply};
use super::request::{Request, SignedInRequest};
use super::sign_in;
use crate::app::App;
use crate::error::{Error, Result};
use crate::store::Account;
use crate::sync::blocking;

/// The function that handles a route. The variant says who may request the route.
#[derive(Clone, Copy)]
pub enum Handler {
    Anyone(fn(&App, &Request) -> Reply),
    /// Open to anyone. The function is told whether the form's `account` and `password` match.
    Password(fn(&App, &Request, Result<Account>) -> Reply),
    SignedIn(fn(&SignedInRequest) -> Reply),
    Staff(fn(&SignedInRequest) -> Reply),
}

pub fn to(method: MethodFilter, handler: Handler) -> MethodRouter<Arc<App>> {
    on(
        method,
        async move |State(app): State<Arc<App>>,
                    ConnectInfo(peer): ConnectInfo<SocketAddr>,
                    params: RawPathParams,
                    http: extract::Request| {
            let (head, body) = http.into_parts();
            let mut request = Request::new(head, &params, peer);
            let response = admit(&app, &mut request, body, handler).await;
            response.unwrap_or_else(|error| page::refusal(&request, error))
        },
    )
}

async fn admit(
    app: &Arc<App>,
    request: &mut Request,
    body: Body,
    handler: Handler,
) -> Result<Response> {
    let arrived = Instant::now();
    if let Some(cookie) = request.cookie.clone() {
        request.account =
            blocking(app, move |app| app.store.read(|db| db.session(&cookie))).await?;
    }
    let (permit, max) = match &request.account {
        Some(account) => (Some(app.requests.acquire(account.id).await), body::MAX_SIGNED_IN),
        None => (None, body::MAX_ANONYMOUS),
    };
    let received = body::receive(body, max, arrived).await;
    match (handler, &request.account) {
        (Handler::SignedIn(_) | Handler::Staff(_), None) => return Ok(sign_in::ask(request)),
        (Handler::Staff(_), Some(account)) if !account.is_staff() => {
            return Err(Error::Forbidden("this page is for staff"));
        }
        _ => {}
    }
    if request.head.method == Method::POST {
        let body::Received { content, time } = received?;
        let form = Form::parse(request.header("Content-Type").unwrap_or_default(), content).await?;
        (request.form, request.received) = (Arc::new(form), time);
        refuse_forgery(request)?;
    }
    let mut checked = Err(Error::WrongPassword);
    if let Handler::Password(_) = handler {
        let [name, password] = ["account", "password"].map(|field| request.form.raw(field));
        checked = app.authenticator.check(name, password, request.address).await;
    }
    let request = request.clone();
    blocking(app, move |app| {
        let _permit = permit;
        match (handler, &request.account) {
            (Handler::Anyone(handle), _) => handle(app, &request),
            (Handler::Password(handle), _) => handle(app, &request, checked),
            (Handler::SignedIn(handle) | Handler::Staff(handle), Some(account)) => {
                handle(&SignedInRequest { app, account, request: &request })
            }
            (_, None) => Ok(sign_in::ask(&request)),
        }
    })
    .await
}

/// Refuses a form that another site made the browser post. Such a site can't read the cookie from
/// which the form's token is derived, and can't hide the request's origin.
fn refuse_forgery(request: &Request) -> Result<()> {
    let is_ours =
        request.header("Sec-Fetch-Site").is_none_or(|site| ["same-origin", "none"].contains(&site));
    let has_token =
        request.cookie.as_ref().is_some_and(|it| request.form.raw("csrf") == page::form_token(it));
    (is_ours && has_token).then_some(()).ok_or(Error::Forbidden(
        "this form is out of date, or from another site. Load its page again, with cookies allowed",
    ))
}
