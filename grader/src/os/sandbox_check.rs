//! Sends a probe into each kind of confinement, and believes only what it reports.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::child::{self, ChildTask, Job, ProbeReport};
use super::message::{Inbox, MessageKind};
use super::process::{Event, Exit, Sleep, Stream};
use super::sandbox::{
    self, Archive, Confinement, Enforced, Guards, Mode, Network, Role, Sandbox, User,
};
use super::scratch::Scratch;
use super::toolchain::Toolchain;
use crate::model::error::{Blame, Error, Result};

/// Finds the guards that the machine has, and checks that they work. No submission may read a
/// `private` path. If a confined compiler couldn't reach the toolchain, it gets a link or a copy.
pub fn open(
    mode: Mode,
    scratch: &Scratch,
    toolchain: &mut Toolchain,
    private: &[&Path],
) -> Result<Sandbox> {
    let candidates =
        if mode == Mode::Off { Guards::NONE } else { sandbox::candidates(scratch, toolchain) };
    let enforced = probe_guards(mode, candidates, scratch, toolchain, private)?;
    if mode == Mode::Required && !enforced.confined {
        return Err(Error::Machine(format!(
            "the sandbox is required, but on this machine a submission could {}\n{}",
            enforced.gaps.join(", and "),
            enforced.remedy()
        )));
    }
    if enforced.guards.other_user {
        sandbox::make_reachable(toolchain, scratch)?;
    }
    Ok(Sandbox { enforced })
}

fn probe_guards(
    mode: Mode,
    candidates: Guards,
    scratch: &Scratch,
    toolchain: &Toolchain,
    private: &[&Path],
) -> Result<Enforced> {
    let mut enforced = Enforced { mode, confined: false, guards: candidates, gaps: Vec::new() };
    if candidates == Guards::NONE {
        enforced.gaps.push("do whatever its user can".into());
        return Ok(enforced);
    }
    let (own, foreign) = (scratch.folder()?, scratch.folder()?);
    let (library, decoy) = (own.path().join("library"), foreign.path().join("probe"));
    fs::write(&library, "")
        .and_then(|()| fs::write(&decoy, ""))
        .or_machine("can't write a temporary file")?;
    let user = User::next();
    let (memory, cpu_seconds) = (1 << 30, 10);
    let roles = [
        Role::Compiler {
            readable: toolchain.folders(),
            folder: own.path().into(),
            memory,
            cpu_seconds,
            archive: Archive::None,
        },
        Role::Worker { library: library.into(), memory, cpu_seconds },
    ];
    for (index, role) in roles.into_iter().enumerate() {
        // The first probe finds out which guards work, and the second must get the same guards.
        let mut confinement = Confinement::new(enforced.guards, user, role);
        confinement.best_effort = index == 0;
        let private = [decoy.as_path()]
            .iter()
            .chain(private)
            .filter_map(|path| Some(std::path::absolute(path).ok()?.into()))
            .collect();
        let task = ChildTask::Probe { private, forbidden_folder: foreign.path().into() };
        let (report, mut gaps) = run_probe(&Job { confinement: Some(confinement), task })?;
        enforced.guards = report.guards;
        match report.opened {
            Some(path) if path == decoy => gaps.insert(0, "read your files".into()),
            Some(path) => gaps.insert(0, format!("read {}", path.display())),
            None => {}
        }
        gaps.retain(|gap| !enforced.gaps.contains(gap));
        enforced.gaps.extend(gaps);
    }
    if !enforced.guards.seccomp {
        enforced.gaps.push("start programs".into());
    }
    enforced.confined = enforced.gaps.is_empty();
    Ok(enforced)
}

/// Returns why a test can't have a network of its own, if it can't.
pub fn lack_of_own_network(sandbox: &Sandbox, scratch: &Scratch) -> Result<Option<String>> {
    let folder = scratch.folder()?;
    let role = Role::Test {
        programs: folder.path().into(),
        folder: folder.path().into(),
        memory: 1 << 30,
        cpu_seconds: 10,
        max_file_bytes: 0,
        network: Network::Own,
    };
    let Some(confinement) = sandbox.confinement(User::next(), role) else {
        return Ok(Some("there is no sandbox".into()));
    };
    let job = Job { confinement: Some(confinement), task: ChildTask::TryLoopback };
    Ok(match job.first_message()? {
        Some(message) if message.kind == MessageKind::Returned => None,
        message => Some(message.map_or("the probe didn't answer".into(), |it| it.text())),
    })
}

/// Returns the probe's report, and the other forbidden things that it managed to do.
fn run_probe(job: &Job) -> Result<(ProbeReport, Vec<String>)> {
    let failed = |why: &str| {
        Error::Machine(format!("can't try the sandbox: {why}\n`--sandbox off` grades without it."))
    };
    let mut process = job.start(&mut child::command()?)?;
    let mut sleep = Sleep::after(Duration::from_secs(30), Duration::ZERO);
    let mut inbox = Inbox::default();
    let exit = loop {
        match process.next()? {
            Event::Data(Stream::Channel, bytes) => inbox.add(&bytes),
            Event::Tick if sleep.look(Duration::ZERO, process.state()).is_some() => {
                return Err(failed("the probe didn't answer"));
            }
            Event::Ended(exit) => break exit,
            _ => {}
        }
    };
    let (mut report, mut gaps) = (None, Vec::new());
    while let Ok(Some(message)) = inbox.take() {
        match message.kind {
            MessageKind::Ready => report = serde_json::from_slice(&message.payload).ok(),
            MessageKind::Returned => gaps.push(message.text()),
            MessageKind::Failed => return Err(failed(&message.text())),
            _ => {}
        }
    }
    match report {
        Some(report) if exit == Exit::Code(0) => Ok((report, gaps)),
        _ => Err(failed(&format!("the probe ended with {exit}"))),
    }
}
