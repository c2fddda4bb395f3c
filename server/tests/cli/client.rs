//! Speaks to the server as a browser does, or as `grader submit`.

use std::cell::RefCell;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

pub const PASSWORD: &str = "a test's password";

pub struct Client {
    pub address: String,
    pub cookie: RefCell<String>,
    /// The token from the last page that had a form.
    pub csrf: RefCell<String>,
    pub headers: Vec<(&'static str, &'static str)>,
    agent: Agent,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    /// The body, with its quotes unescaped and each run of white space made one space.
    pub text: String,
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16, parts: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        parts
            .iter()
            .for_each(|part| assert!(self.text.contains(part), "no `{part}` in {}", self.text));
        self
    }

    #[track_caller]
    pub fn lacks(self, parts: &[&str]) -> Self {
        parts
            .iter()
            .for_each(|part| assert!(!self.text.contains(part), "`{part}` in {}", self.text));
        self
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The address that this answer redirects to.
    #[track_caller]
    pub fn place(self) -> String {
        self.is(303, &[]).header("location").to_owned()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }

    /// The sheet in the page's download link.
    pub fn sheet(&self) -> String {
        let encoded = between(&self.text, "data:text/csv;base64,", "\"").expect(&self.text);
        String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
    }
}

impl Client {
    pub fn new(address: &str) -> Self {
        let config =
            Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let (cookie, csrf, headers) = Default::default();
        Self { address: address.into(), cookie, csrf, headers, agent: config.build().into() }
    }

    pub fn try_send(
        &self,
        method: &str,
        path: &str,
        header: (&str, &str),
        body: &[u8],
    ) -> Option<Answer> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.address));
        for (name, value) in
            self.headers.iter().chain([&header, &("Cookie", self.cookie.borrow().as_str())])
        {
            request = request.header(*name, *value);
        }
        let (head, mut body) = self.agent.run(request.body(body).unwrap()).ok()?.into_parts();
        let bytes = body.with_config().read_to_vec().ok()?;
        let text = String::from_utf8_lossy(&bytes).replace("&#39;", "'").replace("&#34;", "\"");
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        if let Some(line) = head.headers.get("set-cookie") {
            self.cookie.replace(line.to_str().unwrap().split(';').next().unwrap().into());
        }
        if let Some(token) = between(&text, "name=\"csrf\" value=\"", "\"") {
            self.csrf.replace(token.into());
        }
        Some(Answer { status: head.status.as_u16(), headers: head.headers, bytes, text })
    }

    pub fn get(&self, path: &str) -> Answer {
        self.try_send("GET", path, ("Accept", "*/*"), b"").unwrap()
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let mut form = form_urlencoded::Serializer::new(String::new());
        let form = form.extend_pairs(fields).append_pair("csrf", &self.csrf.borrow()).finish();
        let kind = ("Content-Type", "application/x-www-form-urlencoded");
        self.try_send("POST", path, kind, form.as_bytes()).unwrap()
    }

    pub fn try_upload(&self, path: &str, name: &str, content: impl AsRef<[u8]>) -> Option<Answer> {
        let part = "--edge\r\nContent-Disposition: form-data; name=";
        let head = format!(
            "{part}\"csrf\"\r\n\r\n{}\r\n{part}\"file\"; filename=\"{name}\"\r\n\r\n",
            self.csrf.borrow()
        );
        let body = [head.as_bytes(), content.as_ref(), b"\r\n--edge--\r\n"].concat();
        self.try_send("POST", path, ("Content-Type", "multipart/form-data; boundary=edge"), &body)
    }

    pub fn upload(&self, path: &str, name: &str, content: impl AsRef<[u8]>) -> Answer {
        self.try_upload(path, name, content).unwrap()
    }

    pub fn try_sign_in(&self, account: &str, password: &str) -> Answer {
        self.get("/sign-in");
        let answer = self.post("/sign-in", &[("account", account), ("password", password)]);
        self.get("/");
        answer
    }

    /// Returns `None` if the server gave no complete answer.
    pub fn call_api(
        &self,
        account: &str,
        password: &str,
        assignment: &str,
        content: impl AsRef<[u8]>,
    ) -> Option<Answer> {
        let secret = format!("Basic {}", BASE64_STANDARD.encode(format!("{account}:{password}")));
        let path = format!("/api/v1/assignments/{assignment}/submissions");
        self.try_send("POST", &path, ("Authorization", &secret), content.as_ref())
    }
}
