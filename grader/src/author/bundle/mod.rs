//! Packs an assignment and the grader for a platform that runs autograders.

mod platform;

use std::io::{Cursor, Write};
use std::path::Path;

use zip::write::{SimpleFileOptions, ZipWriter};

pub use platform::Platform;

use self::platform::SPARE_SECONDS;
use super::handout::copy_assignment;
use super::own_source::{self, Tree};
use crate::assignment::Assignment;
use crate::model::error::{Blame, Error, Result};
use crate::model::test::{View, Visibility};
use crate::os::files;
use crate::os::sandbox::Mode;

/// `seconds` is how long a grading may take before the results so far are handed over.
pub fn write(
    assignment: &Assignment,
    platform: Platform,
    sandbox: Mode,
    seconds: u64,
    output: &Path,
) -> Result<()> {
    if !assignment.name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)) {
        return Err(Error::Unusable(format!(
            "to be bundled, {} needs a name of letters, digits, - and _",
            assignment.name
        )));
    }
    let fill = |text: &str| {
        let text = text
            .replace("\r\n", "\n")
            .replace("@NAME@", &assignment.name)
            .replace("@FILE@", &assignment.exercise.file);
        let text = text
            .replace("@SECONDS@", &seconds.to_string())
            .replace("@TIMEOUT@", &(seconds + SPARE_SECONDS).to_string());
        text.replace("@SANDBOX@", &format!("{sandbox:?}").to_lowercase())
            .replace("@RUST@", env!("CARGO_PKG_RUST_VERSION"))
            .into_bytes()
    };
    let within = |folder: &str, tree: Tree| -> Tree {
        tree.into_iter().map(|(path, content)| (format!("{folder}/{path}"), content)).collect()
    };
    let scripts = |scripts: &[(&str, &str)]| -> Tree {
        scripts.iter().map(|(path, text)| ((*path).to_owned(), fill(text))).collect()
    };

    // What grades: the same on every platform.
    let template = assignment.exercise.template.as_ref().and_then(|path| std::fs::read(path).ok());
    let mut own = copy_assignment(
        assignment,
        &[Visibility::Public, Visibility::Secret],
        template.as_ref().map(|_| "template.rs"),
    )?;
    // So that a copy of it beside a student's work isn't taken for a second answer.
    own.extend(template.map(|template| ("template.rs".into(), template)));
    let mut kit = within(&format!("assignments/{}", assignment.name), own);
    kit.extend(scripts(&[("grade.sh", include_str!("grade.sh"))]));
    if cfg!(target_os = "linux") {
        kit.insert(
            "bin/grader".into(),
            std::env::current_exe()
                .and_then(std::fs::read)
                .or_machine("can't read the grader's own program")?,
        );
    }
    // What makes a machine fit to grade.
    let mut set_up = within("build", own_source::workspace(&[], View::Student)?);
    set_up.extend(scripts(&[("setup.sh", include_str!("setup.sh"))]));
    let mut image = set_up.clone();
    image.extend(scripts(&[("Dockerfile", include_str!("Dockerfile"))]));

    let mut tree = within("image", image);
    match platform {
        Platform::Gradescope => {
            kit.extend(
                set_up
                    .into_iter()
                    .chain(scripts(&[("run_autograder", include_str!("gradescope.sh"))])),
            );
            return files::put(output, zip(&kit).or_machine("can't make the zip")?);
        }
        Platform::Autolab => {
            kit.extend(scripts(&[("autolab.sh", include_str!("autolab.sh"))]));
            tree.insert(
                "autograde.tar".into(),
                tar(&within("kit", kit)).or_machine("can't make the tar")?,
            );
            tree.extend(scripts(&[("autograde-Makefile", include_str!("autolab.mk"))]));
        }
        Platform::Prairielearn => {
            tree.extend(within("tests", kit));
            tree.extend(scripts(&[
                ("tests/run.sh", include_str!("prairielearn.sh")),
                ("external-grading.json", include_str!("prairielearn.json")),
            ]));
            // A test that has been withdrawn must not stay behind.
            let _ =
                std::fs::remove_dir_all(output.join("tests/assignments").join(&assignment.name));
        }
    }
    for (name, content) in tree {
        let path = output.join(&name);
        files::put(&path, content)?;
        #[cfg(unix)]
        files::blame(
            std::fs::set_permissions(
                &path,
                std::os::unix::fs::PermissionsExt::from_mode(mode(&name)),
            ),
            &path,
        )?;
    }
    Ok(())
}

fn mode(path: &str) -> u32 {
    if [".sh", "bin/grader", "run_autograder"].iter().any(|ending| path.ends_with(ending)) {
        0o755
    } else {
        0o644
    }
}

fn zip(tree: &Tree) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in tree {
        zip.start_file(
            path,
            SimpleFileOptions::default().compression_level(Some(1)).unix_permissions(mode(path)),
        )?;
        zip.write_all(content)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn tar(tree: &Tree) -> std::io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, content) in tree {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(mode(path));
        // GNU tar warns of a file from 1970.
        header.set_mtime(1_000_000_000);
        tar.append_data(&mut header, path, &content[..])?;
    }
    tar.into_inner()
}
