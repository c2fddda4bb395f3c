//! Packs all of an assignment's uploads into one zip.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use grader::hosting::{self, HostedAssignment};
use zip::CompressionMethod::{Deflated, Stored};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::error::Result;
use crate::standings;
use crate::store::Store;

/// Returns the zip as a temporary file, ready to be read from its start.
pub fn submissions(store: &Store, hosted: &HostedAssignment) -> Result<File> {
    let (class, uploads) =
        store.read(|db| Ok((standings::of_class(db, hosted)?, db.uploads(hosted.name())?)))?;
    let mut zip = ZipWriter::new(BufWriter::new(tempfile::tempfile()?));
    let mut add = |path: &str, content: &[u8]| -> io::Result<()> {
        // A large upload is compressed already.
        let method = if content.len() > 1 << 20 { Stored } else { Deflated };
        zip.start_file(path, SimpleFileOptions::default().compression_method(method))?;
        zip.write_all(content)
    };
    let mut folders = HashMap::new();
    for row in class.rows() {
        folders.insert(&row.student, &row.file_name);
        if let Some(receipt) = class.counted(&row.student) {
            let source = store.read(|db| db.source(receipt))?;
            for (name, text) in hosted.files_in(&source) {
                add(&hosting::source_path(row, &name), text.as_bytes())?;
            }
        }
    }
    let mut lines = vec![
        ["receipt", "student", "kind", "received_at", "counts", "sha256", "path"].map(String::from),
    ];
    for upload in uploads.iter().rev() {
        // A former student's work is filed under their partner. Uploads by staff are left out.
        let partner = store.read(|db| db.team_of(hosted.name(), upload.account))?.partner;
        let mut names = [&upload.by].into_iter().chain(partner.as_ref().map(|it| &it.name));
        let Some((student, folder)) = names.find_map(|name| folders.get_key_value(name)) else {
            continue;
        };
        let kind = if upload.is_report() { "report" } else { "submission" };
        let path = format!("{kind}s/{folder}/{}-{}", upload.receipt, upload.file_name);
        add(&path, &store.read(|db| db.content(upload.receipt))?)?;
        let counts = if class.counted(student) == Some(upload.receipt) { "yes" } else { "" };
        lines.push([
            upload.receipt.to_string(),
            upload.by.clone(),
            kind.into(),
            hosted.rfc3339(upload.received),
            counts.into(),
            upload.sha256.clone(),
            path,
        ]);
    }
    add("receipts.csv", &hosting::csv_for_excel(lines.into_iter().map(Vec::from))?)?;
    let writer = zip.finish().map_err(io::Error::from)?;
    let mut file = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
    file.rewind()?;
    Ok(file)
}
