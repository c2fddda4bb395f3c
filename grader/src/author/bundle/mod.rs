//! Packs an assignment and the grader for a platform that runs autograders.

mod platform;

use std::io::{Cursor, Write};
use std::path::Path;
use std::{env, fs};

use zip::write::{SimpleFileOptions, ZipWriter};

pub use platform::Platform;

use self::platform::SPARE_SECONDS;
use super::handout::copy_assignment;
use super::own_source::{self, Features};
use super::pinned_rust;
use crate::assignment::Assignment;
use crate::assignment::package::VENDOR;
use crate::compile::package::vendor;
use crate::handin::pack;
use crate::model::error::{Blame, Error, Result};
use crate::model::test::Visibility;
use crate::model::tree::Tree;
use crate::os::files;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

/// Writes the bundle. A grading that takes longer than `seconds` hands over its results so far.
pub fn write(
    assignment: &Assignment,
    platform: Platform,
    sandbox: Mode,
    seconds: u64,
    output: &Path,
) -> Result<()> {
    let name = &assignment.name;
    if !name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)) {
        let message = format!("to be bundled, {name} needs a name of letters, digits, - and _");
        return Err(Error::Unusable(message));
    }
    let checks = assignment.package.iter().flat_map(|package| &package.checks);
    let components = Vec::from_iter(checks.filter_map(|it| it.check.component())).join(" ");
    let (machine, pinned) = (Machine::open(Mode::Off, &[])?, pinned_rust::of_course(assignment)?);
    // Without a pin, the platform gets the release that the assignment has been tried with here.
    let own = machine.toolchain.version.split([' ', '-']).nth(1).unwrap_or_default();
    let fill_in = |text: &str| {
        text.replace("\r\n", "\n")
            .replace("@NAME@", name)
            .replace(
                "@FILE@",
                if assignment.package.is_some() {
                    "submission.rs"
                } else {
                    &assignment.exercise.file
                },
            )
            .replace("@COMPONENTS@", &components)
            .replace("@SECONDS@", &seconds.to_string())
            .replace("@TIMEOUT@", &(seconds + SPARE_SECONDS).to_string())
            .replace("@SANDBOX@", &format!("{sandbox:?}").to_lowercase())
            .replace("@RUST@", pinned.as_deref().unwrap_or(own))
            .replace("@PINNED@", pinned.as_deref().unwrap_or_default())
            .into_bytes()
    };

    // `kit` holds the files that do the grading, which are the same on every platform.
    let template = assignment.exercise.template.as_ref().and_then(|path| fs::read(path).ok());
    let visible = [Visibility::Public, Visibility::Secret];
    let mut copy = copy_assignment(assignment, &visible, template.as_ref().map(|_| "template.rs"))?;
    // The template lets the grader tell an untouched copy in a hand-in from the student's work.
    copy.extend(template.map(|template| ("template.rs".into(), template)));
    let vendored =
        |package| vendor(&machine, package, &assignment.folder).map(|it| within(VENDOR, it));
    let dependencies = assignment.package.as_ref().map(vendored).transpose()?;
    copy.extend(dependencies.clone().unwrap_or_default());
    let mut kit = within(&format!("assignments/{name}"), copy);
    kit.insert("grade.sh".into(), fill_in(include_str!("grade.sh")));
    if cfg!(target_os = "linux") {
        let program = env::current_exe().and_then(fs::read);
        kit.insert("bin/grader".into(), program.or_machine("can't read the grader's own program")?);
    }
    // The setup files install what the platform's machine needs in order to grade.
    let mut setup = within(
        "build",
        own_source::workspace(&[], Features::Student { has_server: false, has_only_calls: false })?,
    );
    setup.insert("setup.sh".into(), fill_in(include_str!("setup.sh")));
    let mut image = setup.clone();
    // An image gets the public part of a package, from which it builds the dependencies.
    if let Some(mut public) = dependencies {
        public.extend(copy_assignment(assignment, &[Visibility::Public], None)?);
        image.extend(within(&format!("assignments/{name}"), public));
    }
    image.insert("Dockerfile".into(), fill_in(include_str!("Dockerfile")));

    let mut tree = within("image", image);
    match platform {
        Platform::Gradescope => {
            kit.extend(setup);
            kit.insert("run_autograder".into(), fill_in(include_str!("gradescope.sh")));
            return files::put(output, zip(&kit).or_machine("can't make the zip")?);
        }
        Platform::Autolab => {
            kit.insert("autolab.sh".into(), fill_in(include_str!("autolab.sh")));
            let archive = pack::tar(&within("kit", kit), mode).or_machine("can't make the tar")?;
            tree.insert("autograde.tar".into(), archive);
            tree.insert("autograde-Makefile".into(), fill_in(include_str!("autolab.mk")));
        }
        Platform::Prairielearn => {
            tree.extend(within("tests", kit));
            tree.insert("tests/run.sh".into(), fill_in(include_str!("prairielearn.sh")));
            tree.insert("external-grading.json".into(), fill_in(include_str!("prairielearn.json")));
            // A test that has been withdrawn must not stay behind from an earlier bundle.
            let _ = fs::remove_dir_all(output.join("tests/assignments").join(name));
        }
    }
    for (name, content) in tree {
        let path = output.join(&name);
        files::put(&path, content)?;
        #[cfg(unix)]
        {
            let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode(&name));
            files::blame(fs::set_permissions(&path, permissions), &path)?;
        }
    }
    Ok(())
}

fn within(folder: &str, tree: Tree) -> Tree {
    tree.into_iter().map(|(path, content)| (format!("{folder}/{path}"), content)).collect()
}

fn mode(path: &str) -> u32 {
    let executables = [".sh", "bin/grader", "run_autograder"];
    if executables.iter().any(|ending| path.ends_with(ending)) { 0o755 } else { 0o644 }
}

fn zip(tree: &Tree) -> zip::result::ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_level(Some(1));
    for (path, content) in tree {
        zip.start_file(path, options.unix_permissions(mode(path)))?;
        zip.write_all(content)?;
    }
    Ok(zip.finish()?.into_inner())
}
