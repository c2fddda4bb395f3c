//! Follows a program's process from its start to its end, and holds it to its limits.

use std::time::Duration;

use super::case_folder::CaseFolder;
use super::{ProgramRequest, ProgramRun};
use crate::model::error::Result;
use crate::os::process::{Event, Exit, Process, Sleep, State, Stream, Usage};
use crate::run::limits::{exceeded, is_over_memory, max_sleep};
use crate::run::output::Capture;
use crate::run::result::Stop;
use crate::run::written;

pub enum Ending {
    Exited(i32),
    /// The text completes a sentence that begins with "It": "made more than 10000 files".
    WroteTooMuch(String),
    Stopped(Stop),
    /// Something else on the machine kept the process stopped.
    Held,
}

pub(super) fn supervise(
    mut process: Process,
    request: &ProgramRequest,
    folder: &CaseFolder,
) -> Result<ProgramRun> {
    let limits = request.limits;
    let [mut stdout, mut stderr] = [(); 2].map(|()| Capture::new(limits.output.as_usize(), 0));
    let mut sleep = Sleep::after(max_sleep(limits), Duration::ZERO);
    let (mut used, mut ending) = (Usage::default(), None);
    let over_a_limit = |used: Usage| {
        let stop = exceeded(used, limits, request.cpu_limit);
        stop.map(Ending::Stopped).or_else(|| folder.excess().map(Ending::WroteTooMuch))
    };
    let exit = loop {
        match process.next()? {
            Event::Ended(exit) => break exit,
            Event::Data(stream, bytes) => {
                let capture = if stream == Stream::Stdout { &mut stdout } else { &mut stderr };
                capture.add(&bytes);
                if capture.is_over_limit() {
                    ending = Some(Ending::Stopped(Stop::OutputLimit(stream)));
                }
            }
            Event::Tick if ending.is_none() => {
                used = used.max(process.family_usage());
                ending =
                    over_a_limit(used).or_else(|| match sleep.look(used.cpu, process.state())? {
                        State::Stopped => Some(Ending::Held),
                        _ => Some(Ending::Stopped(Stop::Asleep)),
                    });
            }
            Event::Tick => {}
        }
        if ending.is_some() {
            process.kill();
        }
    };
    used = used.max(process.usage());
    drop(process);

    let stderr = String::from_utf8_lossy(&stderr.into_bytes()).into_owned();
    let ending = ending.or_else(|| over_a_limit(used)).unwrap_or_else(|| match exit {
        // Until now, the memory might have been a stack that was about to overflow.
        Exit::Code(_) if is_over_memory(used.resident, limits) => {
            Ending::Stopped(Stop::OutOfMemory)
        }
        Exit::Code(code) => Ending::Exited(code),
        Exit::StackOverflow if !request.may_fault => Ending::Stopped(Stop::StackOverflow),
        exit if exit.is_by_file_size() => Ending::WroteTooMuch(written::too_many_bytes()),
        exit => Ending::Stopped(Stop::of_exit(exit, &stderr)),
    });
    Ok(ProgramRun {
        ending,
        stdout: stdout.into_bytes(),
        stderr,
        files: Default::default(),
        cpu: used.cpu,
    })
}
