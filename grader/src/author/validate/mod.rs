//! Checks whether an assignment is fit to release.

mod package;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;

use super::{ProgressFn, handout, patterns, seeds, signatures};
use crate::assignment::{Assignment, Module};
use crate::grade::report::{Report, TestFailure, TestReport};
use crate::grade::{Grader, Options};
use crate::handin;
use crate::handin::sample::{self, Sample};
use crate::kinds;
use crate::kinds::calls::{Scaffold, control};
use crate::model::error::{Error, Result};
use crate::model::submission::{MAX_FILE_BYTES, Submission};
use crate::model::test::{Selection, View, Visibility};
use crate::model::text::count;
use crate::model::units::Points;
use crate::model::value::Type;
use crate::model::verdict::Verdict;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::os::{files, jobs};
use crate::render::{self, Colour, words};

/// The reference must pass with every limit divided by this. Students' machines are slower than the
/// author's, and their right answers are less clever.
const MARGIN: u32 = 5;

pub struct Check {
    /// What the check claims about the assignment. The claim holds if there are no problems.
    pub claim: String,
    pub problems: Vec<String>,
    /// Remarks that are worth knowing, but are no reason to hold the assignment back.
    pub notes: Vec<String>,
}

impl Check {
    pub fn new(claim: impl Into<String>, problems: impl IntoIterator<Item = String>) -> Self {
        Self { claim: claim.into(), problems: problems.into_iter().collect(), notes: Vec::new() }
    }

    /// Counts an error in the assignment as a problem, so that the remaining checks still run.
    fn of(claim: &str, problems: Result<Vec<String>>) -> Result<Self> {
        Ok(Self::new(claim, problems.or_else(|error| as_problem(error).map(|it| vec![it]))?))
    }
}

/// Returns the message of an error that the assignment caused, and passes any other error on.
pub fn as_problem(error: Error) -> Result<String> {
    match error {
        Error::Unusable(message) => Ok(message),
        Error::Mistake(_) => Ok(render::error(&error, Colour::Off)),
        _ => Err(error),
    }
}

pub fn validate(mut assignment: Assignment, progress: ProgressFn) -> Result<Vec<Check>> {
    const FULL_MARKS: &str = "The reference earns full marks, within the rules";
    let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
    let (is_package, mut checks) = (assignment.package.is_some(), Vec::new());
    if !is_package {
        let agree = Check::of("Signatures and support modules agree", disagreements(&assignment))?;
        checks.extend([coverage(&assignment), agree]);
    }
    if !assignment.compile.rules.patterns().is_empty() {
        let unmatched = patterns::unmatched(&machine, &assignment)?;
        checks.push(Check::new("Every pattern of the rules fits something in `std`", unmatched));
    }

    progress("Generating", 0, 1);
    let generated = kinds::prepare(&mut assignment, &machine, &Selection::default(), View::Staff);
    let reference = match generated.and_then(|()| kinds::reference(&assignment)) {
        Ok(reference) => reference,
        Err(error) => {
            checks.push(Check::new(FULL_MARKS, [as_problem(error)?]));
            return Ok(checks);
        }
    };
    progress("Grading the reference", 0, 1);
    let has_calls = !assignment.calls.tests.is_empty();
    match &assignment.package {
        None if !has_calls => {}
        Some(package) => checks.push(package::coverage(&machine, &assignment, package)),
        None => control::check_assignment(&Scaffold::new(&machine, &assignment, None)?)?,
    }
    let mut failures = failures(&grade(&machine, &assignment, &reference, jobs::cores())?);
    if failures.is_empty() && has_calls {
        failures = seeds::order_dependent(
            &machine,
            &assignment,
            reference.file(&assignment.exercise.file)?,
        )?;
    }
    let reference_passes = failures.is_empty();
    checks.push(Check::new(FULL_MARKS, failures));
    if reference_passes {
        checks.push(margin(&machine, &mut assignment, &reference)?);
    }
    checks.push(if is_package {
        let starter = Submission::of_package("the starter".into(), BTreeMap::new());
        package::starter(&grade(&machine, &assignment, &starter, jobs::cores())?)
    } else {
        template(&machine, &assignment)?
    });
    if reference_passes {
        checks.push(sample_results(&machine, &assignment, &reference, progress)?);
    }
    let leaks = handout::leak(&assignment).map(Vec::from_iter);
    checks.push(Check::of("The handout leaks no answer and no secret case", leaks)?);
    Ok(checks)
}

fn grade(
    machine: &Machine,
    assignment: &Assignment,
    file: &Submission,
    jobs: NonZeroUsize,
) -> Result<Report> {
    Grader::new(machine, assignment, &Options::new(View::Staff, jobs), None)?.grade(file, &())
}

fn failing(report: &Report) -> impl Iterator<Item = &TestReport> {
    report.tests.iter().filter(|test| test.verdict != Verdict::Passed)
}

/// Describes the failed tests. A fault in the source appears once, however many tests it stops.
fn failures(report: &Report) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let distinct = failing(report).filter(|test| seen.insert(render::details_of(test)));
    report.harmless_errors.iter().cloned().chain(distinct.map(describe)).collect()
}

fn describe(test: &TestReport) -> String {
    format!("{}: {}\n{}", test.name, words(test.verdict), render::details_of(test).trim_end())
}

fn coverage(assignment: &Assignment) -> Check {
    let tests = &assignment.calls.tests;
    let has = |function: usize, visibility: Visibility| {
        tests.iter().any(|test| test.function == function && test.common.visibility == visibility)
    };
    let mut check = Check::new("Every function is tested, and the points add up", []);
    check.notes.extend(weak_programs(assignment));
    if assignment.calls.follow_through.is_some() && assignment.compile.rules.allow_unsafe {
        let why = "with `follow_through`, `unsafe` code could call the reference";
        check.notes.push(format!("{why}; set `unsafe = false` in `[rules]`"));
    }
    let has_secret_tests = tests.iter().any(|test| test.common.visibility == Visibility::Secret);
    for (function, signature) in assignment.calls.functions.iter().enumerate() {
        let name = &signature.name;
        if signature.has_unjudged_argument() {
            check.notes.push(format!(
                "no test sees what `{name}` does to its `&mut` argument; add it to `judge_mut`"
            ));
        } else if signature.judged == Type::Tuple(Vec::new()) {
            check.notes.push(format!("`{name}` returns nothing, so any call that ends passes"));
        }
        match (has(function, Visibility::Public), has(function, Visibility::Secret)) {
            (false, false) => check.problems.push(format!("`{name}` has no test")),
            (false, true) => {
                check.notes.push(format!("`{name}` has no public test, so students can't try it"))
            }
            (true, false) if has_secret_tests => {
                check.notes.push(format!("`{name}` has no secret test"))
            }
            _ => {}
        }
    }
    check.problems.extend(misstated_secret_points(assignment));
    check
}

/// Names the tests of programs that would pass whatever the program prints.
fn weak_programs(assignment: &Assignment) -> impl Iterator<Item = String> {
    let weak = assignment
        .programs
        .iter()
        .filter(|test| test.checker.is_none() && test.cases.iter().any(|it| it.checks_nothing()));
    let weak = weak.map(|test| format!("a case of {} checks only that the program ends well; `grader bless` gives it a `stdout`", test.common.name));
    let tests =
        |wanted| assignment.programs.iter().filter(move |it| it.common.visibility == wanted);
    let public = tests(Visibility::Public).flat_map(|test| {
        test.cases.iter().map(move |it| (&test.program, &it.args, &it.stdin, &it.files))
    });
    let public = BTreeSet::from_iter(public);
    let known = tests(Visibility::Secret).filter(move |test| {
        test.cases
            .iter()
            .all(|it| public.contains(&(&test.program, &it.args, &it.stdin, &it.files)))
    });
    weak.chain(
        known.map(|test| {
            format!("every case of the secret test {} is public too", test.common.name)
        }),
    )
}

fn misstated_secret_points(assignment: &Assignment) -> Option<String> {
    let secret = assignment.points(Visibility::Secret);
    let declared = assignment.secret_points.filter(|declared| *declared != secret)?;
    Some(format!("`secret_points` is {declared}, but the secret tests hold {secret}"))
}

/// Compares the reference and the template with the manifest and with its support modules.
fn disagreements(assignment: &Assignment) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    let paths = assignment.exercise.reference.iter().chain(&assignment.exercise.template);
    for path in paths.filter(|path| path.exists()) {
        let file = handin::read_file(path, assignment)?;
        problems.extend(signatures::disagreements(assignment, &file));
        if assignment.calls.follow_through.is_some()
            && assignment.exercise.reference.as_ref() == Some(path)
        {
            problems.extend(crate::kinds::calls::follow_through::obstacle(assignment, &file.text));
        }
        problems.extend(assignment.calls.support.iter().filter_map(|it| stale_copy(it, path)));
    }
    Ok(problems)
}

fn stale_copy(module: &Module, beside: &Path) -> Option<String> {
    let copy = beside.with_file_name(module.path.file_name()?);
    (files::read_text(&copy, MAX_FILE_BYTES).ok()? != module.text).then(|| {
        let (copy, original) = (copy.display(), module.path.display());
        format!("{copy} differs from {original}, which is the one that counts")
    })
}

/// Grades the reference with every limit divided by [`MARGIN`], and then restores the limits.
fn margin(machine: &Machine, assignment: &mut Assignment, reference: &Submission) -> Result<Check> {
    let test_limits = Vec::from_iter(assignment.tests().map(|test| test.limits));
    let compiler_limits = assignment.compile.limits;
    assignment.tests_mut().for_each(|test| test.limits = test.limits.divided_by(MARGIN));
    assignment.compile.limits.cpu_time.0 /= MARGIN;
    assignment.compile.limits.memory.0 /= u64::from(MARGIN);
    let mut report = grade(machine, assignment, reference, jobs::cores())?;
    // A busy machine can make even CPU time longer, so a failure is retried on one core.
    if failing(&report).next().is_some() {
        report = grade(machine, assignment, reference, NonZeroUsize::MIN)?;
    }
    assignment.compile.limits = compiler_limits;
    assignment.tests_mut().zip(test_limits).for_each(|(test, limits)| test.limits = limits);

    let mut problems = Vec::new();
    for (test, result) in assignment.tests().zip(&report.tests) {
        let (name, limits) = (&test.name, test.limits);
        let limit = match result.verdict {
            Verdict::Passed => continue,
            Verdict::TimedOut => format!("its `cpu_time` of {}", limits.cpu_time),
            Verdict::OutOfMemory => format!("its `memory` of {}", limits.memory),
            Verdict::StackOverflow => format!("its `stack` of {}", limits.stack),
            Verdict::OutputLimit => format!("its `output` of {}", limits.output),
            Verdict::CompileError => {
                problems =
                    vec!["compiling it needs more than a fifth of a limit in `[compiler]`".into()];
                break;
            }
            verdict => {
                problems.push(format!("{name} passed once, and then didn't: {}", words(verdict)));
                continue;
            }
        };
        problems.push(format!("{name} needs more than a fifth of {limit}"));
    }
    Ok(Check::new("It has a fivefold margin on every limit", problems))
}

fn template(machine: &Machine, assignment: &Assignment) -> Result<Check> {
    let problems = template_problems(machine, assignment);
    let mut check = Check::of("The template compiles, and earns nothing", problems)?;
    if check.problems.is_empty() && !assignment.calls.tests.is_empty() {
        // If no handout can be made at all, the check for leaks says why.
        let failure = handout::failure_of_rust_tests(machine, assignment)
            .or_else(|error| as_problem(error).map(|_| None))?;
        // No grade depends on those tests, so this is no reason to hold the assignment back.
        let note = |why| format!("students' `cargo test` won't compile the public cases: {why}");
        check.notes.extend(failure.map(note));
    }
    Ok(check)
}

fn template_problems(machine: &Machine, assignment: &Assignment) -> Result<Vec<String>> {
    let Some(path) = &assignment.exercise.template else {
        return Err(Error::Unusable("the manifest has no `template`".into()));
    };
    let template = handin::read(path, assignment)?;
    let mut report = grade(machine, assignment, &template, jobs::cores())?;
    let earned = report.tests.iter().filter(|test| test.score > Points::ZERO);
    let mut problems: Vec<_> = earned.map(|test| format!("it passes {}", test.name)).collect();
    report.tests.retain(|test| matches!(test.failure, Some(TestFailure::NotRun(_))));
    problems.extend(failures(&report));
    Ok(problems)
}

fn sample_results(
    machine: &Machine,
    assignment: &Assignment,
    reference: &Submission,
    progress: ProgressFn,
) -> Result<Check> {
    let samples = sample::all(assignment, reference)?;
    let amount = count(samples.len(), "sample");
    let claim = format!("Sample solutions get the results that they declare ({amount})");
    let mut check = Check::new(claim, []);
    let options = Options::new(View::Staff, NonZeroUsize::MIN);
    let grader = Grader::new(machine, assignment, &options, None)?;
    let has_secret_tests = assignment.points(Visibility::Secret) > Points::ZERO;
    let jobs = assignment.jobs_that_fit(jobs::cores());
    let on_done = |done| progress("Grading samples", done, samples.len());
    let results = jobs::map(&samples, jobs, &on_done, |sample| {
        let sample = match sample {
            Ok(sample) => sample,
            Err(error) => return Ok((Some(as_problem(error.clone())?), None)),
        };
        let report = grader.grade(&sample.submission, &())?;
        let path = sample.path.display();
        let fails_only_public_tests = sample.is_wrong
            && has_secret_tests
            && failing(&report).next().is_some()
            && failing(&report).all(|test| test.visibility == Visibility::Public);
        let problem = unexpected_result(sample, &report).map(|how| format!("{path} {how}"));
        Ok((problem, fails_only_public_tests.then(|| format!("{path} passes every secret test"))))
    })?;
    for (problem, note) in results {
        check.problems.extend(problem);
        check.notes.extend(note);
    }
    if samples.is_empty() {
        check.notes.push("there are none; `grader audit` finds weak tests without them".into());
    }
    Ok(check)
}

/// Says how `report` differs from what `sample` declares, if it does.
fn unexpected_result(sample: &Sample, report: &Report) -> Option<String> {
    let mut fails = BTreeMap::new();
    for test in failing(report) {
        fails.entry(test.function.clone()).or_insert(test.verdict);
    }
    let show = |fails: &BTreeMap<String, Verdict>| {
        let entry = |(function, verdict)| format!("{function} = {}", serde_json::json!(verdict));
        format!("{{ {} }}", Vec::from_iter(fails.iter().map(entry)).join(", "))
    };
    match (&sample.fails, failing(report).next()) {
        (_, None) if sample.is_wrong => Some("is wrong, but earns full marks".into()),
        (_, Some(test)) if !sample.is_wrong => {
            Some(format!("is right, but fails {}", describe(test)))
        }
        (Some(declared), _) if *declared != fails => Some(format!(
            "fails otherwise than it declares\n  declared  {}\n  actual    {}",
            show(declared),
            show(&fails)
        )),
        // A sample that doesn't compile can't show that any test catches its mistake.
        (None, Some(test)) if test.verdict == Verdict::CompileError => {
            Some(format!("doesn't compile\n{}", render::details_of(test).trim_end()))
        }
        _ => None,
    }
}
