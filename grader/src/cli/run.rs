//! Runs `grader run`, which grades one submission and writes its report.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs};

use super::ExitStatus;
use super::interim::{self, InterimResults};
use super::live::LiveView;
use super::terminal;
use crate::assignment::{self, Assignment, handed_out};
use crate::grade::report::{Report, TestReport};
use crate::grade::{Grader, Observer, Options};
use crate::handin;
use crate::kinds;
use crate::model::error::{Blame, Error, Result};
use crate::model::submission::Submission;
use crate::model::test::{Selection, Test, View};
use crate::model::units::Points;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::os::{files, interrupt, jobs};
use crate::render::{self, Colour, Format, RenderOptions};

#[derive(clap::Args)]
pub struct RunArguments {
    /// A .rs file, or a folder or archive with the assignment's file in it [default: the student template]
    submission: Option<PathBuf>,
    /// An assignment in the course's tests folder, or the folder of one
    #[arg(short, long, value_name = "NAME|DIR")]
    assignment: Option<PathBuf>,
    /// Leave the secret tests out
    #[arg(long)]
    public: bool,
    /// Run only the tests whose name or function contains TEXT
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Staff view: show the details of secret tests too
    #[arg(long)]
    reveal: bool,
    /// How to write the report
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Write the report to FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The score that earns exit status 0 [default: full marks]
    #[arg(long, value_name = "N")]
    min_score: Option<Points>,
    /// How many tests to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// With a platform's format and -o: share out the time, as the run will be stopped after this long
    /// [default: 570, 165 or 110, by platform]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..86_400))]
    stopped_after: Option<u64>,
    /// Grade again whenever the submission or the tests change
    #[arg(long)]
    pub watch: bool,
    /// How to confine the submission
    #[arg(long, value_enum, default_value = "auto")]
    sandbox: Mode,
}

impl RunArguments {
    fn view(&self) -> View {
        if self.reveal { View::Staff } else { View::Student }
    }

    pub fn assignment_folder(&self) -> Result<PathBuf> {
        assignment::find(self.assignment.as_deref(), self.submission.as_deref())
    }

    pub fn read(&self) -> Result<(Assignment, Submission)> {
        // An earlier run's results must not be taken for this one's.
        self.interim_file().into_iter().for_each(interim::remove_results);
        let folder = self.assignment_folder()?;
        let assignment = Assignment::load(&folder, self.view()).inspect_err(|_| {
            // If the student edited a file of the handout, that is the likely cause of the error.
            if let Some(notice) = handed_out::notice_of_edits(&folder) {
                terminal::eprint(&render::escape(&format!("note: {notice}\n")));
            }
        })?;
        let path =
            self.submission().or(assignment.exercise.template.as_deref()).ok_or_else(|| {
                let name = &assignment.name;
                Error::Unusable(format!("name the file to grade: {name} has no `template`"))
            })?;
        let submission = handin::read(path, &assignment);
        // A platform shows a student only what is in the report.
        if let Err(Error::Unusable(why)) = &submission
            && let Some(text) = render::refusal(&assignment.name, why, self.format)
        {
            self.write_output(&text)?;
        }
        Ok((assignment, submission?))
    }

    fn render_options(&self) -> RenderOptions {
        let colour = if self.prints_for_people() {
            terminal::colour_for(&io::stdout())
        } else {
            Colour::Off
        };
        RenderOptions { colour, is_exhaustive: self.reveal || self.only.is_some() }
    }

    fn render(&self, report: &Report) -> Result<String> {
        render::report(report, self.format, self.render_options())
    }

    fn write_output(&self, text: &str) -> Result<()> {
        match &self.output {
            Some(path) => files::replace(path, text),
            None => terminal::print(text),
        }
    }

    /// Returns the file that holds the results so far, in case a platform's time runs out.
    fn interim_file(&self) -> Option<&Path> {
        // A pipe or a terminal can't take back what it was given.
        let can_be_rewritten = |path: &&Path| path.is_file() || !path.exists();
        self.output.as_deref().filter(|_| self.format.is_platform()).filter(can_be_rewritten)
    }

    pub fn prints_for_people(&self) -> bool {
        self.format == Format::Human && self.output.is_none()
    }

    /// Refuses an output file that is the submission, or any Rust or TOML file. It is easy to type
    /// `-o puzzle.rs` in place of `puzzle.rs`.
    pub fn refuse_to_overwrite_work(&self) -> Result<()> {
        let is_work = |output: &Path| {
            let is_output = |path: &Path| path.canonicalize().ok() == output.canonicalize().ok();
            output.extension().is_some_and(|ending| ending == "rs" || ending == "toml")
                || self.submission().is_some_and(is_output)
        };
        match &self.output {
            Some(output) if output.is_file() && is_work(output) => Err(Error::Unusable(format!(
                "the report would overwrite {}; give --output another name",
                output.display()
            ))),
            _ => Ok(()),
        }
    }

    pub fn submission(&self) -> Option<&Path> {
        self.submission.as_deref()
    }
}

pub fn once(arguments: &RunArguments) -> Result<ExitStatus> {
    arguments.refuse_to_overwrite_work()?;
    let (assignment, submission) = arguments.read()?;
    grade(arguments, assignment, &submission, &|| false)
}

/// Grades `submission` and writes the report, or is interrupted once `is_stale` returns true.
pub fn grade(
    arguments: &RunArguments,
    assignment: Assignment,
    submission: &Submission,
    is_stale: &(dyn Fn() -> bool + Sync),
) -> Result<ExitStatus> {
    let observer = RunObserver {
        arguments,
        is_stale,
        start: Instant::now(),
        edit_notice: handed_out::notice_of_edits(&assignment.folder),
        interim: InterimResults::at(arguments.interim_file()),
        live: LiveView::new(),
        so_far: OnceLock::new(),
    };
    let report = observer.live.during(|| make_report(assignment, submission, &observer));
    let report = report.map(|it| observer.with_edit_notice(it));
    let RunObserver { interim, so_far, .. } = observer;
    match (&report, so_far.get()) {
        (Ok(report), _) => arguments.write_output(&arguments.render(report)?)?,
        (Err(_), Some(text)) => return terminal::print(text).map(|()| ExitStatus::Interrupted),
        (Err(_), None) => {}
    }
    if let Ok(_) | Err(Error::Interrupted) = report {
        interim.keep();
    }
    let report = report?;
    if let Some(path) =
        env::var_os("GITHUB_STEP_SUMMARY").filter(|_| arguments.format == Format::Github)
    {
        let summary = fs::File::options().create(true).append(true).open(path);
        summary
            .and_then(|mut file| file.write_all(render::github_summary(&report).as_bytes()))
            .or_machine("can't write the job's summary")?;
    }
    if let Some(min_score) = arguments.min_score.filter(|min_score| *min_score > report.max_score) {
        terminal::eprint(&format!(
            "note: --min-score {min_score} is more than the {} that these tests hold\n",
            report.max_score
        ));
    }
    let is_enough = report.required_score() >= arguments.min_score.unwrap_or(report.max_score);
    Ok(if is_enough { ExitStatus::Done } else { ExitStatus::ChecksFailed })
}

fn make_report(
    mut assignment: Assignment,
    submission: &Submission,
    observer: &RunObserver,
) -> Result<Report> {
    let RunObserver { arguments, interim, .. } = observer;
    interim.write(|| Ok(render::stopped_while_starting(arguments.format)))?;
    let options = Options {
        selection: Selection { public_only: arguments.public, only: arguments.only.clone() },
        view: arguments.view(),
        jobs: arguments.jobs.unwrap_or_else(jobs::cores),
        expects_edits: !arguments.format.is_platform(),
    };
    let machine = Machine::open(arguments.sandbox, &assignment.private_files())?;
    kinds::prepare(&mut assignment, &machine, &options.selection, options.view)?;
    let grader = Grader::new(&machine, &assignment, &options, None)?;
    interim.write(|| Ok(render::stopped_while_compiling(&assignment.name, arguments.format)))?;
    grader.grade(submission, observer)
}

/// Follows a grading, to keep the live view and the interim results up to date.
struct RunObserver<'a> {
    arguments: &'a RunArguments,
    is_stale: &'a (dyn Fn() -> bool + Sync),
    start: Instant,
    /// A notice for the report, if the student has edited the handout's tests.
    edit_notice: Option<String>,
    interim: InterimResults<'a>,
    live: LiveView,
    /// What to print if Ctrl-C has stopped the tests.
    so_far: OnceLock<String>,
}

impl RunObserver<'_> {
    fn with_edit_notice(&self, mut report: Report) -> Report {
        report.notices.extend(self.edit_notice.clone());
        report
    }
}

impl Observer for RunObserver<'_> {
    fn time_left(&self) -> Option<Duration> {
        self.arguments.interim_file()?;
        let seconds = self.arguments.stopped_after.or(self.arguments.format.default_seconds())?;
        Some(Duration::from_secs(seconds).saturating_sub(self.start.elapsed()))
    }

    fn began(&self, test: &Test) {
        self.live.began(test);
    }

    fn ended(&self, test: &Test, report: &dyn Fn() -> TestReport) {
        self.live.ended(test, report);
    }

    fn interrupted(&self, so_far: &dyn Fn() -> Result<Report>) {
        if self.arguments.prints_for_people()
            && interrupt::is_requested()
            && let Ok(report) = so_far()
        {
            let (running, options) = (self.live.running_groups(), self.arguments.render_options());
            self.so_far.get_or_init(|| render::interrupted(report, &running, options));
        }
    }

    fn judged(&self, done: usize, total: usize, so_far: &dyn Fn() -> Result<Report>) -> Result<()> {
        if (self.is_stale)() {
            return Err(Error::Interrupted);
        }
        self.live.count(done, total);
        self.interim.write(|| self.arguments.render(&self.with_edit_notice(so_far()?)))
    }
}
