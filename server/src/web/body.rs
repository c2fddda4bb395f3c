//! Reads the body of a request, within limits on its size and time.

use std::time::{Duration, Instant};

use axum::body::Body;
use futures_util::{StreamExt, stream};
use grader::hosting::{Bytes, MAX_UPLOAD_BYTES};
use jiff::Timestamp;
use tokio::time::timeout;

use crate::error::{Error, Result, reject};
use crate::intake::UploadedFile;

/// The largest upload, with room for the rest of its form.
pub const MAX_SIGNED_IN: Bytes = Bytes(MAX_UPLOAD_BYTES.0 + MAX_ANONYMOUS.0);
pub const MAX_ANONYMOUS: Bytes = Bytes::kib(16);
/// A body that is too large is still read and dropped, up to this size, because a browser shows no
/// answer until it has sent everything.
const MAX_DROPPED: Bytes = Bytes::mib(1024);
const MAX_FIELDS: usize = 200;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_UPLOAD: Duration = Duration::from_secs(300);
/// If the server keeps an upload waiting, the upload is backdated by at most this long. Without a
/// limit, a student could stall the server on purpose and send the file after the deadline.
const MAX_WAIT_FORGIVEN: Duration = Duration::from_secs(10);

pub struct Received {
    pub content: Vec<u8>,
    /// When the last byte would have come, had the server not kept the request waiting.
    pub time: Timestamp,
}

/// Reads a body of at most `max` bytes. `arrived` is when the request's headers came.
pub async fn receive(body: Body, max: Bytes, arrived: Instant) -> Result<Received> {
    let (waited, start) = (arrived.elapsed().min(MAX_WAIT_FORGIVEN), Instant::now());
    let (mut chunks, mut content, mut length) = (body.into_data_stream(), Vec::new(), 0);
    let broken = || Error::Unusable("the upload broke off, or took too long".into());
    while let Some(chunk) = timeout(LONGEST_PAUSE, chunks.next()).await.map_err(|_| broken())? {
        let chunk = chunk.ok().filter(|_| start.elapsed() < LONGEST_UPLOAD).ok_or_else(broken)?;
        length += chunk.len();
        if length <= max.as_usize() {
            content.extend_from_slice(&chunk);
        } else if length > MAX_DROPPED.as_usize() {
            break;
        }
    }
    (length <= max.as_usize())
        .then(|| Received { content, time: Timestamp::now() - waited })
        .ok_or(Error::TooLarge)
}

/// The fields of a URL's query string or of a posted HTML form.
#[derive(Default)]
pub struct Form {
    fields: Vec<(String, String)>,
    file: Option<UploadedFile>,
}

impl Form {
    pub fn of_pairs(text: &[u8]) -> Self {
        let fields = form_urlencoded::parse(text).into_owned().take(MAX_FIELDS).collect();
        Self { fields, file: None }
    }

    pub async fn parse(content_type: &str, content: Vec<u8>) -> Result<Self> {
        let Ok(boundary) = multer::parse_boundary(content_type) else {
            return Ok(Self::of_pairs(&content));
        };
        let unreadable = |cause| Error::Unusable(format!("the form can't be read: {cause}"));
        let mut parts =
            multer::Multipart::new(stream::iter([Ok::<_, std::io::Error>(content)]), boundary);
        let mut form = Self::default();
        for _ in 0..MAX_FIELDS {
            let Some(part) = parts.next_field().await.map_err(unreadable)? else { break };
            let (name, file_name) =
                (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
            let content = part.bytes().await.map_err(unreadable)?;
            match file_name {
                None => form.fields.push((name, String::from_utf8_lossy(&content).into_owned())),
                Some(_) if form.file.is_some() => {
                    return reject("send one file, or pack several in a zip");
                }
                Some(name) => {
                    form.file = (!name.is_empty()).then(|| UploadedFile::new(&name, content.into()))
                }
            }
        }
        Ok(form)
    }

    pub fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|(it, _)| it == name)
    }

    pub fn raw(&self, name: &str) -> &str {
        self.fields.iter().find(|(it, _)| it == name).map_or("", |(_, value)| value)
    }

    /// The trimmed field, or `None` if it is absent or blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        Some(self.raw(name).trim()).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.parse().ok()
    }

    /// Reads a field that says `yes` or `no`. An absent field keeps the `old` value.
    pub fn yes_or_no(&self, name: &str, old: bool) -> bool {
        self.get(name).map_or(old, |word| word == "yes")
    }

    pub fn file(&self) -> Result<&UploadedFile> {
        self.file.as_ref().ok_or_else(|| Error::Unusable("no file was chosen".into()))
    }
}
