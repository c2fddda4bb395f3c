//! Serves `grader submit`. It takes a password and no cookie, so no other site can forge a request.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{self, ConnectInfo, RawPathParams, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use grader::hosting::{Bytes, MAX_UPLOAD_BYTES, Receipt, Refusal};

use super::request::{Request, SignedInRequest};
use super::{body, page};
use crate::app::App;
use crate::error::{Error, Result};
use crate::intake::{self, Channel, UploadKind, UploadedFile};
use crate::store::Account;
use crate::sync::blocking;

pub async fn submit(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    params: RawPathParams,
    http: extract::Request,
) -> Response {
    let (head, body) = http.into_parts();
    let (status, json) = match receive(&app, Request::new(head, &params, peer), body).await {
        Ok(receipt) => (StatusCode::CREATED, serde_json::to_string(&receipt)),
        Err(error) => {
            let (status, error) = page::explain(&error);
            (status, serde_json::to_string(&Refusal { error }))
        }
    };
    (status, [(CONTENT_TYPE, "application/json")], json.unwrap_or_default()).into_response()
}

async fn receive(app: &Arc<App>, request: Request, body: Body) -> Result<Receipt> {
    let arrived = Instant::now();
    let account = match authenticate(app, &request).await {
        Ok(account) => account,
        Err(error) => {
            // Read and drop the body, since a client sees no answer until it has sent everything.
            let _ = body::receive(body, Bytes(0), arrived).await;
            return Err(error);
        }
    };
    let permit = app.requests.acquire(account.id).await;
    let body::Received { content, time } = body::receive(body, MAX_UPLOAD_BYTES, arrived).await?;
    blocking(app, move |app| {
        let _permit = permit;
        let hosted = SignedInRequest { app, account: &account, request: &request }.hosted()?;
        let file = UploadedFile::new(request.form.get("file").unwrap_or(hosted.file()), content);
        intake::receive(app, &hosted, &account, UploadKind::Submission, Channel::Api, &file, time)
    })
    .await
}

async fn authenticate(app: &Arc<App>, request: &Request) -> Result<Account> {
    let decode = |header: &str| {
        String::from_utf8(BASE64_STANDARD.decode(header.strip_prefix("Basic ")?).ok()?).ok()
    };
    let credentials =
        request.header("Authorization").and_then(decode).ok_or(Error::WrongPassword)?;
    let (name, password) = credentials.split_once(':').ok_or(Error::WrongPassword)?;
    app.authenticator.check(name, password, request.address).await
}
