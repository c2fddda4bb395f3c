//! What `grader submit` calls. It takes a password and no cookie, so no other site can forge a call.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{ConnectInfo, RawPathParams, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use grader::hosting::{Bytes, MAX_UPLOAD_BYTES, Receipt, Refusal};

use super::visit::{Call, Visit};
use super::{body, page};
use crate::app::App;
use crate::intake::{self, Channel, File, Kind};
use crate::problem::{Problem, Result};
use crate::store::Account;
use crate::sync::blocking;

pub async fn submit(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    parts: RawPathParams,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let (status, json) = match receive(&app, Call::new(head, &parts, peer), body).await {
        Ok(receipt) => (StatusCode::CREATED, serde_json::to_string(&receipt)),
        Err(problem) => {
            let (status, error) = page::explain(&problem);
            (status, serde_json::to_string(&Refusal { error }))
        }
    };
    (status, [(CONTENT_TYPE, "application/json")], json.unwrap_or_default()).into_response()
}

async fn receive(app: &Arc<App>, call: Call, body: Body) -> Result<Receipt> {
    let arrived = Instant::now();
    let account = match authenticate(app, &call).await {
        Ok(account) => account,
        Err(problem) => {
            // The body is read and dropped, so that the client gets to see the answer.
            let _ = body::receive(body, Bytes(0), arrived).await;
            return Err(problem);
        }
    };
    let permit = app.requests.acquire(account.id).await;
    let body::Received { content, time } = body::receive(body, MAX_UPLOAD_BYTES, arrived).await?;
    blocking(app, move |app| {
        let _permit = permit;
        let hosted = Visit { app, account: &account, call: &call }.hosted()?;
        let file = File::new(call.form.get("file").unwrap_or(hosted.file()), content);
        intake::receive(app, &hosted, &account, Kind::Submission, Channel::Api, &file, time)
    })
    .await
}

async fn authenticate(app: &Arc<App>, call: &Call) -> Result<Account> {
    let decode = |header: &str| {
        String::from_utf8(BASE64_STANDARD.decode(header.strip_prefix("Basic ")?).ok()?).ok()
    };
    let credentials =
        call.header("Authorization").and_then(decode).ok_or(Problem::WrongPassword)?;
    let (name, password) = credentials.split_once(':').ok_or(Problem::WrongPassword)?;
    app.authenticator.check(name, password, call.address).await
}
