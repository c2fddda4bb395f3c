//! A request, as a page's code sees it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::RawPathParams;
use axum::http::request::Parts;
use cookie::Cookie;
use grader::hosting::HostedAssignment;
use jiff::Timestamp;

use super::body::Form;
use crate::app::App;
use crate::error::{Error, Result};
use crate::store::Account;

pub const COOKIE: &str = "grader-session";

#[derive(Clone)]
pub struct Request {
    pub head: Parts,
    /// The values of the route's parameters, such as `{assignment}`.
    params: Vec<(String, String)>,
    /// The client's IP address. Behind a proxy, it comes from `X-Forwarded-For`.
    pub address: IpAddr,
    pub cookie: Option<String>,
    pub account: Option<Account>,
    /// The posted form or, if nothing was posted, the URL's query string.
    pub form: Arc<Form>,
    pub received: Timestamp,
}

pub struct SignedInRequest<'a> {
    pub app: &'a App,
    pub account: &'a Account,
    pub request: &'a Request,
}

impl Request {
    pub fn new(head: Parts, params: &RawPathParams, peer: SocketAddr) -> Self {
        // Only a proxy on this machine is trusted, and only for the address that it added itself.
        let forwarded = head.headers.get_all("X-Forwarded-For").iter().next_back();
        let forwarded =
            forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        let is_proxied = peer.ip().to_canonical().is_loopback();
        let lines = head.headers.get_all("Cookie").into_iter();
        let lines = lines.map(|line| String::from_utf8_lossy(line.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        let cookie = cookies.find(|it| it.name() == COOKIE && !it.value().is_empty());
        Self {
            params: params.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            address: forwarded.filter(|_| is_proxied).unwrap_or(peer.ip()),
            cookie: cookie.map(|it| it.value().to_owned()),
            account: None,
            form: Arc::new(Form::of_pairs(head.uri.query().unwrap_or_default().as_bytes())),
            received: Timestamp::now(),
            head,
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    pub fn is_https(&self) -> bool {
        self.header("X-Forwarded-Proto") == Some("https")
    }

    pub fn param(&self, name: &str) -> &str {
        self.params.iter().find(|(it, _)| it == name).map_or("", |(_, value)| value)
    }

    pub fn number(&self, param: &str) -> Result<i64> {
        self.param(param).parse().map_err(|_| Error::not_found())
    }
}

impl SignedInRequest<'_> {
    pub fn form(&self) -> &Form {
        &self.request.form
    }

    /// The assignment that the URL names.
    pub fn hosted(&self) -> Result<Arc<HostedAssignment>> {
        self.assignment(self.request.param("assignment"))
    }

    /// Finds an assignment, if the visitor may see it.
    pub fn assignment(&self, name: &str) -> Result<Arc<HostedAssignment>> {
        let is_hidden =
            !self.account.is_staff() && self.app.store.read(|db| db.settings(name))?.is_hidden;
        let course = self.app.course();
        if !is_hidden && course.left_out.iter().any(|it| it == name) {
            let why = format!("{name} takes no work until the staff mend it. Tell them now");
            return Err(Error::NotFound(why));
        }
        let hosted = course.get(name).filter(|_| !is_hidden).cloned();
        hosted.ok_or_else(|| Error::NotFound(format!("the server has no assignment `{name}`")))
    }

    pub fn named_account(&self) -> Result<Account> {
        self.app.store.read(|db| db.account(self.request.number("account")?))
    }

    /// The student whom the URL names. A staff account gives "not found".
    pub fn student(&self) -> Result<Account> {
        let account = self.named_account()?;
        if account.is_staff() { Err(Error::not_found()) } else { Ok(account) }
    }
}
