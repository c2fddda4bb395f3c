//! Grades a whole class, from a platform's download to the gradebook that is uploaded to it.

mod class_lists;
pub mod download;
pub mod evidence;
mod folder;
pub(super) mod gradebook;
pub mod identity;
mod lateness;
pub(super) mod marks;
mod merge;
pub(super) mod notes;
pub(super) mod overview;
pub(super) mod people;
pub(super) mod record;
mod row;
pub(super) mod score;
pub mod sheet;
pub(super) mod tables;
mod team_grader;
pub(super) mod team_scorer;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

pub use folder::source_path;
pub use gradebook::FilledGradebook;
pub use merge::merge;
pub use row::Status;
pub use tables::excel_file;

use self::download::{CoursePlatform, Download, HandIn};
use self::evidence::MarkSuggester;
use self::folder::OutputFolder;
use self::gradebook::Gradebook;
use self::marks::Marks;
use self::people::{Exception, People, Person, Team};
use self::record::{Record, Shard};
use self::row::GradingSetup;
use self::sheet::SheetSource;
use self::team_grader::TeamGrader;
use self::team_scorer::TeamScorer;
use crate::assignment::Assignment;
use crate::assignment::deadline::Deadline;
use crate::grade::{Grader, Options};
use crate::handin::FileEntry;
use crate::kinds;
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::model::test::{Selection, View};
use crate::model::units::Points;
use crate::os::cache::GRADER_VERSION;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

#[derive(clap::Args)]
pub struct ClassArgs {
    /// A folder or zip of submissions, or a download from Canvas, Moodle, Blackboard or Gradescope
    pub source: PathBuf,
    /// Where the results go. A second run into the same folder repeats only what has changed
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// How many submissions to grade at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How to confine the submissions
    #[arg(long, value_enum, default_value = "required")]
    sandbox: Mode,
    /// Grade only the Kth of N parts of the class, for `grader merge` to join
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Everyone in the class, so that those who handed nothing in get a row
    #[arg(long, value_name = "CSV")]
    roster: Option<PathBuf>,
    /// Partners, who share a score: columns `group` and `student`
    #[arg(long, value_name = "CSV")]
    groups: Option<PathBuf>,
    /// Extensions, choices of file and appeals: columns student,due,file,adjustment,reason
    #[arg(long, value_name = "CSV")]
    overrides: Option<PathBuf>,
    #[command(flatten)]
    gradebook: GradebookChoice,
}

#[derive(clap::Args)]
pub struct GradebookChoice {
    /// Your Canvas or Moodle sheet, to be filled in as upload.csv
    #[arg(long, value_name = "CSV")]
    gradebook: Option<PathBuf>,
    /// The gradebook's column to fill in [default: the one with the assignment's title or name]
    #[arg(long, value_name = "TITLE", requires = "gradebook")]
    column: Option<String>,
    /// What full marks are in the gradebook [default: what it says, or else the assignment's]
    #[arg(long, value_name = "N", requires = "gradebook")]
    out_of: Option<Points>,
}

impl GradebookChoice {
    fn read(&self, name: &str, title: &str) -> Result<Option<Gradebook>> {
        let Some(path) = &self.gradebook else { return Ok(None) };
        Gradebook::read(SheetSource::Disk(path), self.column.as_deref(), self.out_of, [title, name])
            .map(Some)
    }
}

pub struct Summary {
    pub record: Record,
    pub upload: Option<FilledGradebook>,
    pub is_regrade: bool,
}

impl Summary {
    pub fn warnings(&self) -> Vec<String> {
        let of_upload = self.upload.iter().flat_map(|upload| upload.warnings.iter().cloned());
        self.record.all_warnings().into_iter().chain(of_upload).collect()
    }

    /// Adds the manual marks to the scores, and writes the files about the whole class. A mark in
    /// `folder` wins over a mark in one of the `shards`.
    fn finish(folder: &OutputFolder, mut record: Record, shards: &[PathBuf]) -> Result<Self> {
        record.rows.sort_by(|a, b| a.student.cmp(&b.student));
        let (manual, mut marks) = (&record.basis.manual, Marks::default());
        for path in [&folder.path].into_iter().chain(shards) {
            marks.read(path, manual)?;
        }
        if !manual.is_empty() {
            let csv = sheet::write(b',', marks.apply(manual, &mut record.rows))?;
            // Scripts read this sheet too, so it gets a byte-order mark only if Excel needs one.
            let csv = if csv.is_ascii() { csv } else { sheet::with_byte_order_mark(csv) };
            folder.put(marks::FILE, Some(&csv))?;
        }
        if record.basis.has_marks_that_count() {
            let mut scored = record.rows.iter().filter(|row| row.score.is_some());
            scored.try_for_each(|row| folder.update_score(&record.basis, row))?;
        }
        let gradebook = record.gradebook.as_ref();
        let upload = gradebook.map(|it| it.fill(&record.basis, &record.rows)).transpose()?;
        for row in &mut record.rows {
            row.notes.retain(|note| note != notes::NOT_IN_GRADEBOOK);
            if upload.as_ref().is_some_and(|upload| upload.unmatched.contains(&row.student)) {
                row.notes.push(notes::NOT_IN_GRADEBOOK.into());
            }
        }
        folder.finish(&record, upload.as_ref())?;
        Ok(Self { upload, record, is_regrade: folder.earlier.is_some() })
    }
}

/// Grades the class. `progress` is called with the number of finished teams and the total.
pub fn grade(
    assignment: &mut Assignment,
    args: &ClassArgs,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Summary> {
    // Every input is read first, so that a mistake in one shows at once, not after the grading.
    refuse_output_in_source(&args.source, &args.output)?;
    let deadline = Deadline::of(&assignment.terms.deadline)?;
    let download = Download::open(&args.source, assignment)?;
    let gradebook = args.gradebook.read(&assignment.name, &assignment.title)?;
    let mut people = read_people(args, &download, gradebook.as_ref(), &deadline)?;
    let warnings = std::mem::take(&mut people.warnings);
    let mut teams = people.into_teams();
    Marks::default().read(&args.output, &assignment.terms.manual)?;
    // The fingerprint is only used to compare shards, so only a shard reads every file for it.
    let class_fingerprint = fingerprint(&teams, args.shard.map(|_| &download));
    if let Some(Shard { number, of }) = args.shard {
        teams = teams.into_iter().skip(number - 1).step_by(of).collect();
    }

    let mut private = assignment.private_files();
    private.push(args.source.clone());
    let machine = Machine::open(args.sandbox, &private)?;
    kinds::prepare(assignment, &machine, &Selection::default(), View::Student)?;
    let assignment = &*assignment;
    let folder = OutputFolder::open(&args.output, &assignment.name)?;
    let store = folder.store();
    let options = Options::new(View::Student, NonZeroUsize::MIN);
    let grader = Grader::new(&machine, assignment, &options, Some(&store))?;
    let basis = GradingSetup {
        platform: download.platform,
        has_roster: args.roster.is_some(),
        class_fingerprint,
        compiler: machine.toolchain.version.clone(),
        is_confined: machine.sandbox.enforced.confined,
        ..GradingSetup::of(assignment)
    };
    let sandbox = format!("{:?}", machine.sandbox.enforced);
    let setup_digest = Digest::of(&[
        GRADER_VERSION,
        &assignment.name,
        assignment.fingerprint.as_str(),
        &machine.toolchain.version,
        &sandbox,
    ]);
    let team_grader = TeamGrader {
        assignment,
        download: &download,
        scorer: TeamScorer { deadline: &deadline, attempt: assignment.terms.deadline.attempt },
        grader: &grader,
        suggester: &MarkSuggester::new(&machine, assignment, Some(&store)),
        store: &store,
        setup_digest,
    };

    progress(0, teams.len());
    let jobs = assignment.jobs_that_fit(args.jobs.unwrap_or_else(jobs::cores));
    let rows = jobs::map(&teams, jobs, &|done| progress(done, teams.len()), |team| {
        let mut marked = team_grader.mark(team)?;
        // This flags the rows as unmarked, so that no report shows an incomplete score if the run
        // is stopped before the manual marks are read.
        marked.rows.iter_mut().for_each(|row| row.count_marks(&basis.manual));
        folder.write_students(&basis, &marked)?;
        Ok(marked.rows)
    })?;
    let (shard, rows) = (args.shard, rows.concat());
    let record = Record { version: record::VERSION, basis, shard, gradebook, rows, warnings };
    Summary::finish(&folder, record, &[])
}

fn refuse_output_in_source(source: &Path, output: &Path) -> Result<()> {
    let output = std::path::absolute(output).or_unusable("can't tell where the output goes")?;
    let real = output.ancestors().find_map(|existing| existing.canonicalize().ok());
    match real.zip(source.canonicalize().ok()) {
        Some((output, source)) if output.starts_with(&source) => Err(Error::Unusable(format!(
            "the results can't go inside {}, where they would be taken for a submission",
            source.display()
        ))),
        _ => Ok(()),
    }
}

fn read_people(
    args: &ClassArgs,
    download: &Download,
    gradebook: Option<&Gradebook>,
    deadline: &Deadline,
) -> Result<People> {
    let mut people = People::of(download);
    if let Some(path) = &args.roster {
        // Canvas's and Moodle's downloads have only the platform's own numbers. Its gradebook links
        // those numbers to the roster's ids.
        let is_numbered =
            matches!(download.platform, Some(CoursePlatform::Canvas | CoursePlatform::Moodle));
        if let Some(gradebook) = gradebook.filter(|_| is_numbered) {
            people.read_gradebook(gradebook)?;
        }
        people.read_roster(SheetSource::Disk(path))?;
    }
    if let Some(gradebook) = gradebook {
        people.read_gradebook(gradebook)?;
        if args.roster.is_none() {
            people.add_absent_from(gradebook)?;
        }
    }
    if let Some(path) = &args.groups {
        people.read_groups(path, args.roster.is_some())?;
    }
    if let Some(path) = &args.overrides {
        people.read_overrides(path, deadline)?;
    }
    Ok(people)
}

/// Hashes who handed in what. The files' contents are included only if `download` is given.
fn fingerprint(teams: &[Team], download: Option<&Download>) -> Digest {
    let describe_file =
        |file: &FileEntry| (file.path.clone(), file.size, download.map(|it| it.digest(file)));
    let describe_attempt =
        |it: &HandIn| (it.moment, it.timing, Vec::from_iter(it.entries.iter().map(describe_file)));
    let describe_person = |person: &Person| {
        let attempts: Vec<_> = person.attempts.iter().map(describe_attempt).collect();
        let Exception { due, file, adjustment, .. } = &person.exception;
        format!("{:?}", (&person.id, &person.name, attempts, due, file, adjustment))
    };
    teams.iter().fold(Digest::of(&[]), |digest, team| {
        Digest::of(&[digest.as_str(), &String::from_iter(team.iter().map(describe_person))])
    })
}
