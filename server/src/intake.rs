//! Checks an upload, stores it, and gives its receipt.

use std::time::Duration;

use crate::text::count;
use grader::hosting::{
    Bytes, Digest, HostedAssignment, MAX_UPLOAD_BYTES, Receipt, Standing, escape,
};
use jiff::Timestamp;

use crate::app::App;
use crate::error::{Error, Result, log, reject};
use crate::store::{Account, NewUpload, Team, Upload};

/// `MAX_UPLOADS` and `MAX_BYTES` limit what one student may upload to one assignment.
const MAX_UPLOADS: usize = 500;
const MAX_BYTES: Bytes = Bytes::mib(200);
const MAX_FILE_NAME_CHARS: usize = 120;
/// The same file sent again within this time is treated as a double click. The time is generous,
/// because the second request may have to wait for a slow upload.
const DOUBLE_CLICK: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UploadKind {
    Submission,
    Report,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// A form in a browser. A double click sends it twice.
    Browser,
    Api,
}

pub struct UploadedFile {
    name: String,
    pub content: Vec<u8>,
}

impl UploadedFile {
    /// Makes `name` safe for paths and terminals: no folders, special characters or great length.
    pub fn new(name: &str, content: Vec<u8>) -> Self {
        let name = escape(name.rsplit(['/', '\\']).next().unwrap_or(name));
        let characters: Vec<char> = name.trim().trim_matches('.').chars().collect();
        let end = &characters[characters.len().saturating_sub(MAX_FILE_NAME_CHARS)..];
        let plain =
            |&it: &char| if it.is_control() || r#"\:*?"<>|"#.contains(it) { '_' } else { it };
        let name = if end.is_empty() { "upload".into() } else { end.iter().map(plain).collect() };
        Self { name, content }
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

/// Checks an upload, stores it on the disk, and only then returns its receipt. Late work is stored
/// too, since staff may grant an extension later.
pub fn receive(
    app: &App,
    hosted: &HostedAssignment,
    account: &Account,
    kind: UploadKind,
    channel: Channel,
    file: &UploadedFile,
    received: Timestamp,
) -> Result<Receipt> {
    if file.content.len() > MAX_UPLOAD_BYTES.as_usize() {
        return Err(Error::TooLarge);
    }
    if kind == UploadKind::Report && !hosted.terms().report {
        return reject("this assignment takes no report");
    }
    if file.content.is_empty() {
        return reject(format!("{} is empty", file.name));
    }
    let find = || hosted.find_work(&file.name, &file.content);
    let incoming = NewUpload {
        assignment: hosted.name(),
        account: account.id,
        received,
        file_name: &file.name,
        content: &file.content,
        sha256: Digest::of_file(&file.content),
        work: (kind == UploadKind::Submission).then(find).transpose()?,
        is_source_as_report: kind == UploadKind::Report
            && hosted.has_source_code(&file.name, &file.content)?,
    };
    let receipt = app.store.write(|db| {
        let team = db.team(hosted.name(), account)?;
        if channel == Channel::Browser
            && let Some(first) = repeated_upload(&db.uploads_seen_by(hosted.name(), &team)?, &incoming)
        {
            return Ok(receipt(hosted, &team, first));
        }
        let earlier = db.uploads_of(hosted.name(), account.id)?;
        let bytes = earlier.iter().map(|upload| upload.bytes as usize).sum::<usize>() + incoming.bytes();
        if earlier.len() >= MAX_UPLOADS || bytes > MAX_BYTES.as_usize() {
            return Err(Error::TooMany(format!(
                "an assignment takes at most {MAX_UPLOADS} uploads, of {MAX_BYTES} in all, from each student. \
                 Your earlier ones stand"
            )));
        }
        db.note_sign_in(account.id)?;
        Ok(receipt(hosted, &team, &db.add_upload(&incoming)?))
    })?;
    app.wakeup.notify();
    let Receipt { receipt: number, assignment, student, sha256, .. } = &receipt;
    log(format!("receipt {number}: {assignment} from {student}, {sha256}"));
    Ok(receipt)
}

/// Finds the upload that `incoming` duplicates, as after a double click. Only the team's newest
/// upload qualifies, since a student who sends an older file again wants it to count again.
fn repeated_upload<'a>(uploads: &'a [Upload], incoming: &NewUpload) -> Option<&'a Upload> {
    let newest = uploads.iter().find(|upload| upload.is_report() == incoming.work.is_none())?;
    let is_repeated = newest.account == incoming.account
        && newest.sha256 == incoming.sha256.as_str()
        && newest.file_name == incoming.file_name
        && !newest.is_set_aside
        && incoming.received < newest.received + DOUBLE_CLICK;
    is_repeated.then_some(newest)
}

/// Makes the receipt for an upload by a member of `team`. Its lateness is worked out afresh on each
/// call, since an extension may have been granted.
pub fn receipt(hosted: &HostedAssignment, team: &Team, upload: &Upload) -> Receipt {
    let lateness = hosted.lateness(upload.received, team.extension);
    let partner = team.partner.as_ref().filter(|_| !upload.is_report());
    Receipt {
        receipt: upload.receipt,
        assignment: hosted.name().into(),
        title: hosted.title().into(),
        student: upload.by.clone(),
        partner: partner.map(|partner| partner.name.clone()),
        file: upload.file().into(),
        sha256: upload.sha256.clone(),
        received_at: hosted.rfc3339(upload.received),
        standing: lateness.standing,
        message: match lateness.standing {
            // A written report has no late penalty, so its message mentions none.
            Standing::Late if upload.is_report() => {
                format!("{} late.", count(lateness.days as usize, "day"))
            }
            _ => lateness.sentence,
        },
    }
}
