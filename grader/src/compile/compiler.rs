//! Runs `rustc`, confined and limited, in a folder of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, fmt, fs};

use tempfile::TempDir;

use super::diagnostic::{self, Diagnostic, Messages};
use super::{calls, harness, incremental, shim};
use crate::assignment::{CompilerLimits, Edition};
use crate::model::error::{Blame, Error, Result};
use crate::model::text::shorten;
use crate::model::units::Bytes;
use crate::os::child::{self, Job, Task};
use crate::os::machine::Machine;
use crate::os::message::Inbox;
use crate::os::paths;
use crate::os::process::{Event, Exit, Process, Sleep, Stream, grants};
use crate::os::sandbox::{self, Role, User};
use crate::run::Workers;

pub const SOLUTIONS: &str = "__solutions.rs";
/// The plainest.
pub const QUICK: Goal = Goal::Quick(Quick {
    has_mir: false,
    has_lines: false,
    shares_std: false,
    is_incremental: false,
    ignores_lints: true,
});
pub const MIR: &str = "quick.mir";
pub const INPUTS: &str = "quick.d";
/// Makes the compiler check a `cdylib` and write nothing. A file, though empty, would be moved into
/// place from another folder, which Landlock's first version refuses.
pub const NO_OUTPUT: &str = "--emit=metadata=-";
const IR: &str = "quick.ll";
const MOST_MESSAGES: Bytes = Bytes::mib(8);
const MOST_PRODUCT: Bytes = Bytes::mib(128);
/// The IR spells out each byte of a table in three, and must not be the tighter limit.
const MOST_IR: Bytes = Bytes::mib(512);

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Harness,
    Generics,
    Runtime,
    /// The reference and the wrong samples, for students' own tests to call.
    Solutions,
    /// Errors only.
    Check,
    /// An unoptimised library, with its LLVM IR.
    Quick(Quick),

    Optimised,
    /// Unoptimised, with the line tables that a backtrace needs. It is ten times the size.
    Traced,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Quick {
    pub has_mir: bool,
    /// Whether the IR has line tables, which take a fifth of the time.
    pub has_lines: bool,
    /// Whether we link it, against the runtime.
    pub shares_std: bool,
    /// Then it is in many parts, of which only the changed ones are compiled. It needs `shares_std`.
    pub is_incremental: bool,
    /// Otherwise a lint that is set to `deny` stops it, as under cargo.
    pub ignores_lints: bool,
}

/// What a run of the compiler may do that others may not.
#[derive(Clone, Copy, PartialEq)]
enum Latitude {
    None,
    UnstableFlags,
    /// It makes an archive of trusted code, and may need to go without Landlock for that.
    Archiving,
}

/// How a program ended.
pub enum Ending {
    /// With all that it printed.
    Exited(Exit, String),
    OverLimit(String),
}

pub enum Verdict {
    Compiled {
        warnings: Vec<Diagnostic>,
    },
    /// Only lints stopped it.
    Denied(Vec<Diagnostic>),
    Errors(Vec<Diagnostic>),
    /// To follow "compiling it".
    OverLimit(String),
    /// It failed with no diagnostic.
    Unexplained(String),
}

impl Goal {
    pub fn root(self) -> &'static str {
        match self {
            Self::Harness => harness::FILE,
            Self::Generics => "__generics.rs",
            Self::Runtime => "__runtime.rs",
            Self::Solutions => SOLUTIONS,
            _ => shim::FILE,
        }
    }

    pub fn library(self) -> String {
        let extra = match self {
            Self::Harness | Self::Generics | Self::Solutions => {
                return format!("lib{}.rlib", self.root().trim_end_matches(".rs"));
            }
            Self::Runtime => return harness::RUNTIME.into(),
            Self::Optimised => "_optimised",
            Self::Traced => "_traced",
            _ => "",
        };
        libloading::library_filename(format!("quick{extra}")).to_string_lossy().into_owned()
    }

    fn has_mir(self) -> bool {
        matches!(self, Self::Quick(Quick { has_mir: true, .. }))
    }

    fn latitude(self) -> Latitude {
        match self {
            Self::Harness | Self::Generics | Self::Solutions => Latitude::Archiving,
            _ if self.has_mir() => Latitude::UnstableFlags,
            _ => Latitude::None,
        }
    }

    pub fn flags(self) -> Vec<String> {
        let library = "--crate-type=cdylib --crate-name=quick -L.";
        let part = "--crate-type=rlib -Cembed-bitcode=no";
        // With no passes, not even `#[inline(always)]` hides a call.
        let (ir, lines) =
            ("-Cno-prepopulate-passes --emit=llvm-ir", "-Cdebuginfo=line-tables-only");
        let own = match self {
            Self::Harness | Self::Solutions => format!("{part} -Copt-level=2"),
            Self::Generics => part.into(),
            // A submission may need mathematics that the harness doesn't.
            Self::Runtime => format!(
                "--crate-type=dylib -L. -Cstrip=symbols -Clink-args=-Wl,-soname={},--no-as-needed,-lm",
                harness::RUNTIME
            ),
            Self::Check => format!("{library} {NO_OUTPUT}"),
            Self::Optimised => {
                format!("{library} -Copt-level=2 -Cstrip=symbols -Cextra-filename=_optimised")
            }
            Self::Traced => format!("{library} {lines} -Cextra-filename=_traced"),

            Self::Quick(Quick { has_lines, shares_std, .. }) => {
                format!(
                    "{library} -Cstrip=symbols {} {ir},{}",
                    if has_lines { lines } else { "" },
                    if shares_std { "obj" } else { "link" }
                )
            }
        };
        let mir = "--emit=mir,dep-info -Zallow-features= -Ztrim-diagnostic-paths=no -Zmir-include-spans=yes -Zmir-opt-level=0 -Zfewer-names=yes -Zdump-mir-exclude-alloc-bytes";
        let parts = match self {
            Self::Quick(Quick { is_incremental: true, .. }) => {
                format!("-Ccodegen-units=16 -Cincremental={}", incremental::FOLDER)
            }
            _ => "-Ccodegen-units=1".into(),
        };
        // A forced warning is given whatever the source's own attributes say.
        let lints = match self {
            Self::Quick(Quick { ignores_lints: false, .. }) => "--force-warn=unsafe_code",
            Self::Quick(_) => {
                "--cap-lints=allow --force-warn=unsafe_code --force-warn=deprecated --force-warn=non_snake_case"
            }
            Self::Check => "--force-warn=deprecated",
            _ => "--cap-lints=allow",
        };
        let common = "--error-format=json -Coverflow-checks=on -Cdebug-assertions=on";
        // See `runtime/system.rs`.
        let wraps = if cfg!(target_os = "linux") {
            "-Clink-arg=-Wl,--wrap=getrandom,--wrap=pthread_create"
        } else {
            ""
        };
        [self.root(), &own, if self.has_mir() { mir } else { "" }, &parts, lints, wraps, common]
            .into_iter()
            .flat_map(str::split_whitespace)
            .map(String::from)
            .collect()
    }
}

pub struct Workshop<'a> {
    pub machine: &'a Machine,
    edition: Edition,
    limits: CompilerLimits,
    /// Of the libraries that are made here. They end before the folder goes.
    pub workers: Workers,
    folder: TempDir,
    pub user: User,
    cpu_used: Mutex<Duration>,
}

impl<'a> Workshop<'a> {
    pub fn new(machine: &'a Machine, edition: Edition, limits: CompilerLimits) -> Result<Self> {
        Self::within(machine, edition, limits, machine.scratch.folder()?)
    }

    pub fn within(
        machine: &'a Machine,
        edition: Edition,
        limits: CompilerLimits,
        folder: TempDir,
    ) -> Result<Self> {
        let workshop = Self {
            machine,
            edition,
            limits,
            workers: Workers::default(),
            folder,
            user: User::next(),
            cpu_used: Mutex::default(),
        };
        workshop.hand_over(workshop.folder.path()).or_machine("can't set up a temporary folder")?;
        Ok(workshop)
    }

    pub fn make_folder(&self, name: &Path) -> Result<()> {
        let path = self.path(name);
        fs::create_dir(&path)
            .and_then(|()| self.hand_over(&path))
            .or_machine(format!("can't make {}", path.display()))
    }

    pub fn write(&self, name: impl AsRef<Path>, content: &[u8]) -> Result<()> {
        let path = self.path(name);
        fs::write(&path, content)
            .and_then(|()| self.hand_over(&path))
            .or_machine(format!("can't write {}", path.display()))
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path(name);
        fs::read(&path).or_machine(format!("can't read the compiler's {}", path.display()))
    }

    pub fn has_ir(&self) -> bool {
        paths::list(self.folder.path(), "ll").is_ok_and(|files| !files.is_empty())
    }

    /// As one module, and without the bytes of its constants.
    pub fn read_ir(&self) -> Result<Vec<u8>> {
        let read =
            |path: &Path| calls::read_without_data(path).or_machine("can't read the compiler's IR");
        if self.path(IR).exists() {
            return read(&self.path(IR));
        }
        let mut whole = String::new();
        for (number, path) in paths::list(self.folder.path(), "ll")?.iter().enumerate() {
            // Each part numbers its own.
            whole += &String::from_utf8_lossy(&read(path)?)
                .split("\n!0 = ")
                .next()
                .unwrap_or_default()
                .replace("@vtable.", &format!("@vtable.{number}."));
        }
        Ok(whole.into())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// By all runs of the compiler so far, where the system tells.
    pub fn cpu_used(&self) -> Duration {
        *self.cpu_used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hand_over(&self, path: &Path) -> std::io::Result<()> {
        if self.machine.sandbox.guards().other_user {
            sandbox::hand_over(path, self.user)
        } else {
            Ok(())
        }
    }

    pub fn compile(&self, goal: Goal) -> Result<Verdict> {
        let verdict = self.run_compiler(goal)?;
        match goal {
            // Nothing is blamed on anyone for what may be a fault of the kept state.
            Goal::Quick(quick)
                if quick.is_incremental
                    && (verdict.is_suspect() || matches!(verdict, Verdict::OverLimit(_))) =>
            {
                let _ = fs::remove_dir_all(self.path(incremental::FOLDER));
                self.compile(Goal::Quick(Quick { is_incremental: false, ..quick }))
            }
            Goal::Quick(quick)
                if quick.shares_std
                    && matches!(verdict, Verdict::Compiled { .. })
                    && !self.link(quick)? =>
            {
                self.run_compiler(Goal::Quick(Quick {
                    shares_std: false,
                    is_incremental: false,
                    ..quick
                }))
            }
            _ => Ok(verdict),
        }
    }

    /// Against the runtime, which takes a quarter of the time of the compiler's own way. False if it fails.
    fn link(&self, quick: Quick) -> Result<bool> {
        let toolchain = &self.machine.toolchain;
        // The built-ins are the one part of `std` that every library has its own copy of.
        let Some((lld, builtins)) =
            toolchain.lld().zip(toolchain.crate_file("compiler_builtins", "rlib"))
        else {
            return Ok(false);
        };
        let flags = format!(
            "-flavor gnu -shared -Bsymbolic -s --threads=1 --eh-frame-hdr --no-rosegment -z norelro -z now -z noexecstack -o {} {}",
            QUICK.library(),
            harness::RUNTIME
        );
        let objects = if quick.is_incremental {
            paths::list(self.folder.path(), "o")?
        } else {
            vec![self.path("quick.o")]
        };
        let inputs = objects.iter().chain([&builtins]).map(|path| path.to_string_lossy().into());
        let arguments: Vec<_> = flags.split(' ').map(String::from).chain(inputs).collect();
        Ok(matches!(self.run(&lld, &arguments)?, Ending::Exited(Exit::Code(0), _)))
    }

    fn run_compiler(&self, goal: Goal) -> Result<Verdict> {
        let flags = [goal.flags(), vec![format!("--edition={}", self.edition)]].concat();
        let once = || {
            Ok(self
                .watch(self.start(&self.machine.toolchain.rustc, &flags, goal.latitude())?)?
                .into())
        };
        let verdict = self.machine.retry_alone(once, Verdict::is_suspect)?;
        self.vouch_for_limit(&verdict).map(|()| verdict)
    }

    /// Fails if the machine, and not the source, may be why the compiler ran into a limit.
    fn vouch_for_limit(&self, verdict: &Verdict) -> Result<()> {
        let Verdict::OverLimit(how) = verdict else { return Ok(()) };
        match grants::address_space().filter(|granted| granted.0 < 2 * self.limits.memory.0) {
            // There the limit on time is one on CPU time, and no source makes the compiler sleep.
            _ if how == STALLED && cfg!(target_os = "linux") => {
                Err(Error::Machine("the compiler stopped working, twice".into()))
            }
            Some(granted) if how == OVERFLOWED => Err(Error::Machine(format!(
                "the compiler crashed, and this machine limits it to {granted} of address space\nRaise `ulimit -v` and `ulimit -d`."
            ))),
            _ => Ok(()),
        }
    }

    /// Runs one of the toolchain's other programs.
    pub fn run(&self, program: &Path, arguments: &[String]) -> Result<Ending> {
        self.watch(self.start(program, arguments, Latitude::None)?)
    }

    /// The compiler's listing of the items in `name`, which is one of the crates of `std`.
    pub fn list_items(&self, name: &str) -> Result<String> {
        let toolchain = &self.machine.toolchain;
        let file =
            toolchain.crate_file(name, "rmeta").or_else(|| toolchain.crate_file(name, "rlib"));
        let arguments = ["-Zls=items".into(), file.unwrap_or_default().to_string_lossy().into()];
        match self.watch(self.start(&toolchain.rustc, &arguments, Latitude::UnstableFlags)?)? {
            Ending::Exited(Exit::Code(0), listing) => Ok(listing),
            ending => Err(Error::Machine(format!(
                "the compiler can't list `{name}`: {}",
                Verdict::from(ending)
            ))),
        }
    }

    fn start(&self, program: &Path, arguments: &[String], latitude: Latitude) -> Result<Process> {
        let (toolchain, folder) = (&self.machine.toolchain, self.folder.path());
        let role = Role::Compiler {
            readable: toolchain.folders(),
            folder: folder.into(),
            memory: self.limits.memory.0,
            cpu_seconds: self.limits.cpu_time.0.as_secs(),
            archives_trusted_code: latitude == Latitude::Archiving,
        };
        let confinement = self.machine.sandbox.confinement(self.user, role);
        let mut command =
            if confinement.is_some() { child::command()? } else { unconfined(program) };
        command.current_dir(folder).env("TMPDIR", folder).env("LC_ALL", "C").env("RUSTC_ICE", "0");
        // What `env!` finds under cargo, and a student might ask for.
        command.envs([
            ("CARGO_PKG_NAME", "student-template"),
            ("CARGO_PKG_VERSION", "0.1.0"),
            ("CARGO_CRATE_NAME", "student_template"),
        ]);
        command
            .env("RUSTC_BOOTSTRAP", if latitude == Latitude::UnstableFlags { "1" } else { "-1" });
        let arguments: Vec<OsString> = arguments.iter().map(OsString::from).collect();
        if confinement.is_none() {
            return Process::start(command.args(arguments), None);
        }
        let task = Task::Run { program: program.into(), arguments };
        Job { confinement, task }.start(command.env("PATH", toolchain.confined_path()))
    }

    fn watch(&self, mut process: Process) -> Result<Ending> {
        let CompilerLimits { cpu_time, memory } = self.limits;
        // Where the system tells no CPU time, this is the limit on time.
        let mut sleep = Sleep::after(cpu_time.0 + Duration::from_secs(10), Duration::ZERO);
        let (mut messages, mut inbox) = (Vec::new(), Inbox::default());
        let exit = loop {
            let over = match process.next()? {
                Event::Ended(exit) => break exit,
                Event::Data(Stream::Channel, bytes) => {
                    inbox.add(&bytes);
                    None
                }
                Event::Data(_, bytes) => {
                    messages.extend(bytes);
                    (messages.len() > MOST_MESSAGES.as_usize())
                        .then(|| format!("gave more than {MOST_MESSAGES} of messages"))
                }
                Event::Tick => match process.usage() {
                    usage if usage.cpu > cpu_time.0 => Some(format!("took more than {cpu_time}")),
                    usage if usage.resident > memory.0 => {
                        Some(format!("took more than {memory} of memory"))
                    }
                    usage if sleep.look(usage.cpu, process.state()).is_some() => {
                        Some(STALLED.into())
                    }
                    _ => self.oversized(),
                },
            };
            if let Some(over) = over {
                return Ok(Ending::OverLimit(over));
            }
        };
        *self.cpu_used.lock().unwrap_or_else(PoisonError::into_inner) += process.usage().cpu;
        if let Ok(Some(failure)) = inbox.take() {
            return Err(Error::Machine(format!("can't start the compiler: {}", failure.text())));
        }
        if let Some(over) = self.oversized() {
            return Ok(Ending::OverLimit(over));
        }
        Ok(Ending::Exited(exit, String::from_utf8_lossy(&messages).into_owned()))
    }

    fn oversized(&self) -> Option<String> {
        let files = fs::read_dir(&self.folder).ok()?.flatten();
        files.into_iter().find_map(|file| {
            let is_ir = file.path().extension().is_some_and(|ending| ending == "ll");
            let most = if is_ir { MOST_IR } else { MOST_PRODUCT };
            (file.metadata().ok()?.len() > most.0)
                .then(|| format!("made a file of more than {most}"))
        })
    }
}

impl Verdict {
    /// Whether the machine may have caused it.
    fn is_suspect(&self) -> bool {
        match self {
            Self::Unexplained(_) => true,
            Self::Errors(errors) => {
                errors.iter().all(|it| it.is_nowhere() && it.submissions_own_doing().is_none())
            }
            Self::OverLimit(how) => how == STALLED,
            Self::Compiled { .. } | Self::Denied(_) => false,
        }
    }
}

impl From<Ending> for Verdict {
    fn from(ending: Ending) -> Self {
        let (exit, messages) = match ending {
            Ending::Exited(exit, messages) => (exit, messages),
            Ending::OverLimit(how) => return Self::OverLimit(how),
        };
        let Messages { errors, denied, warnings } = diagnostic::parse(&messages);
        match exit {
            // Whichever line such errors point at, they are the machine's.
            _ if errors.iter().any(Diagnostic::is_about_loading_std) => Self::Unexplained(format!(
                "it can't load Rust's own libraries: {}",
                errors[0].message
            )),
            Exit::Code(0 | 1) if !errors.is_empty() => Self::Errors(errors),
            Exit::Code(0) => Self::Compiled { warnings },
            Exit::Code(1) if !denied.is_empty() => Self::Denied(denied),
            // The compiler says so itself. A long chain of operators does it without any brackets.
            Exit::StackOverflow if messages.contains("RUST_MIN_STACK") => {
                Self::OverLimit(OVERFLOWED.into())
            }
            exit => {
                let said: Vec<_> = messages.lines().filter(|line| !line.starts_with('{')).collect();
                Self::Unexplained(
                    format!("it ended with {exit}\n{}", shorten(&said.join("\n"), 600))
                        .trim()
                        .into(),
                )
            }
        }
    }
}

const STALLED: &str = "didn't finish";
const OVERFLOWED: &str = "overflowed the compiler's stack: an expression or a type nests too deep";

/// With only the part of the environment that linkers need, since `env!` can read it.
fn unconfined(program: &Path) -> Command {
    const KEPT: [&str; 6] =
        ["PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "SDKROOT", "DEVELOPER_DIR", "NIX_"];
    let mut command = Command::new(program);
    // Windows finds its linker through too many variables to list.
    if cfg!(unix) {
        let is_kept = |name: &OsString| {
            KEPT.iter().any(|kept| name.as_encoded_bytes().starts_with(kept.as_bytes()))
        };
        command.env_clear().envs(env::vars_os().filter(|(name, _)| is_kept(name)));
    }
    command
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Compiled { .. } => f.write_str("it compiled"),
            Self::Errors(errors) | Self::Denied(errors) => errors
                .iter()
                .take(2)
                .try_for_each(|error| write!(f, "\n{}", shorten(error.rendered.trim(), 3000))),
            Self::OverLimit(how) => write!(f, "compiling it {how}"),
            Self::Unexplained(how) => f.write_str(how),
        }
    }
}
