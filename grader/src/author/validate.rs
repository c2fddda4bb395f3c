//! Whether an assignment is fit to release.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use super::{Progress, handout, patterns, seeds, signatures};
use crate::assignment::sample::{self, Sample};
use crate::assignment::{Assignment, Module};
use crate::grade::report::{Report, TestFailure, TestReport};
use crate::grade::{Grader, Options};
use crate::handin;
use crate::kinds::calls::oracle::reference;
use crate::kinds::calls::{Scaffold, control, generate};
use crate::model::error::{Error, Result};
use crate::model::submission::{MAX_FILE_BYTES, SourceFile};
use crate::model::test::{Limits, Selection, View, Visibility};
use crate::model::text::count;
use crate::model::units::{Bytes, Points, Time};
use crate::model::value::Type;
use crate::model::verdict::Verdict;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::os::{files, jobs};
use crate::render::{self, Colour, words};

/// Students' machines are slower, and right answers less clever, than the author's.
const MARGIN: u32 = 5;

pub struct Check {
    /// What holds, if there is no problem.
    pub claim: String,
    pub problems: Vec<String>,
    /// Worth knowing, but no reason to hold the assignment back.
    pub notes: Vec<String>,
}

impl Check {
    fn new(claim: impl Into<String>, problems: impl IntoIterator<Item = String>) -> Self {
        Self { claim: claim.into(), problems: problems.into_iter().collect(), notes: Vec::new() }
    }

    /// An assignment that can't be used in this one way is a finding, and no reason to stop.
    fn of(claim: &str, problems: Result<Vec<String>>) -> Result<Self> {
        Ok(Self::new(claim, problems.or_else(|error| finding(error).map(|it| vec![it]))?))
    }
}

fn finding(error: Error) -> Result<String> {
    match error {
        Error::Unusable(message) => Ok(message),
        Error::Mistake(_) => Ok(render::error(&error, Colour::Off)),
        _ => Err(error),
    }
}

pub fn validate(mut assignment: Assignment, progress: Progress) -> Result<Vec<Check>> {
    const FULL_MARKS: &str = "The reference earns full marks, within the rules";
    let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
    let mut checks = vec![
        coverage(&assignment),
        Check::of("Signatures and support modules agree", agreement(&assignment))?,
    ];
    if !assignment.compile.rules.patterns().is_empty() {
        let unfitting = patterns::unfitting(&machine, &assignment)?;
        checks.push(Check::new("Every pattern of the rules fits something in `std`", unfitting));
    }

    progress("Generating", 0, 1);
    let generated = generate::cases(&mut assignment, &machine, &Selection::default(), View::Staff);
    let reference = match generated.and_then(|()| reference(&assignment)) {
        Ok(reference) => reference,
        Err(error) => {
            checks.push(Check::new(FULL_MARKS, [finding(error)?]));
            return Ok(checks);
        }
    };
    progress("Grading the reference", 0, 1);
    control::check_assignment(&Scaffold::new(&machine, &assignment, None)?)?;
    let mut failures = failures(&grade(&machine, &assignment, &reference)?);
    if failures.is_empty() {
        failures = seeds::order_dependent(&machine, &assignment, &reference)?;
    }
    let is_sound = failures.is_empty();
    checks.push(Check::new(FULL_MARKS, failures));
    if is_sound {
        checks.push(margin(&machine, &mut assignment, &reference)?);
    }
    checks.push(Check::of(
        "The template compiles, and earns nothing",
        template(&machine, &assignment),
    )?);
    if is_sound {
        checks.push(sample_results(&machine, &assignment, &reference, progress)?);
    }
    checks.push(Check::of(
        "The handout leaks no answer and no secret case",
        handout::leak(&assignment).map(Vec::from_iter),
    )?);
    Ok(checks)
}

fn grade(machine: &Machine, assignment: &Assignment, submission: &SourceFile) -> Result<Report> {
    Grader::new(machine, assignment, &Options::new(View::Staff, jobs::cores()), None)?
        .grade_file(submission)
}

fn failing(report: &Report) -> impl Iterator<Item = &TestReport> {
    report.tests.iter().filter(|test| test.verdict != Verdict::Passed)
}

/// A fault of the source is told once, however many tests it stops.
fn failures(report: &Report) -> Vec<String> {
    let (mut told, mut failures) = (Vec::new(), report.harmless_errors.clone());
    for test in failing(report) {
        let details = render::details_of(test);
        if !told.contains(&details) {
            failures.push(format!(
                "{}: {}\n{}",
                test.name,
                words(test.verdict),
                details.trim_end()
            ));
            told.push(details);
        }
    }
    failures
}

fn coverage(assignment: &Assignment) -> Check {
    let has = |function: usize, visibility: Visibility| {
        assignment
            .calls
            .tests
            .iter()
            .any(|test| test.function == function && test.common.visibility == visibility)
    };
    let mut check = Check::new("Every function is tested, and the points add up", []);
    let has_secret_tests =
        assignment.calls.tests.iter().any(|test| test.common.visibility == Visibility::Secret);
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
    let secret = assignment.points(Visibility::Secret);
    if let Some(declared) = assignment.secret_points.filter(|declared| *declared != secret) {
        check
            .problems
            .push(format!("`secret_points` is {declared}, but the secret tests hold {secret}"));
    }
    check
}

fn agreement(assignment: &Assignment) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for path in assignment
        .exercise
        .reference
        .iter()
        .chain(&assignment.exercise.template)
        .filter(|path| path.exists())
    {
        problems
            .extend(signatures::disagreements(assignment, &handin::read_file(path, assignment)?));
        problems
            .extend(assignment.calls.support.iter().filter_map(|module| stale_copy(module, path)));
    }
    Ok(problems)
}

fn stale_copy(module: &Module, beside: &Path) -> Option<String> {
    let copy = beside.with_file_name(module.path.file_name()?);
    (files::read_text(&copy, MAX_FILE_BYTES).ok()? != module.text).then(|| {
        format!(
            "{} differs from {}, which is the one that counts",
            copy.display(),
            module.path.display()
        )
    })
}

fn margin(machine: &Machine, assignment: &mut Assignment, reference: &SourceFile) -> Result<Check> {
    let (time, size) =
        (|time: Time| Time(time.0 / MARGIN), |size: Bytes| Bytes(size.0 / u64::from(MARGIN)));
    let (limits, compiler) = (
        Vec::from_iter(assignment.calls.tests.iter().map(|test| test.common.limits)),
        assignment.compile.limits,
    );
    for test in &mut assignment.calls.tests {
        let Limits { cpu_time, memory, stack, output } = test.common.limits;
        test.common.limits = Limits {
            cpu_time: time(cpu_time),
            memory: size(memory),
            stack: size(stack),
            output: size(output),
        };
    }
    assignment.compile.limits.cpu_time = time(compiler.cpu_time);
    assignment.compile.limits.memory = size(compiler.memory);
    let mut report = grade(machine, assignment, reference)?;
    // A busy machine can make even CPU time longer.
    if failing(&report).next().is_some() {
        let options = Options::new(View::Staff, NonZeroUsize::MIN);
        report = Grader::new(machine, assignment, &options, None)?.grade_file(reference)?;
    }
    assignment.compile.limits = compiler;
    assignment
        .calls
        .tests
        .iter_mut()
        .zip(limits)
        .for_each(|(test, limits)| test.common.limits = limits);

    let mut problems = Vec::new();
    for (test, result) in assignment.calls.tests.iter().zip(&report.tests) {
        let limit = match result.verdict {
            Verdict::Passed => continue,
            Verdict::TimedOut => format!("its `cpu_time` of {}", test.common.limits.cpu_time),
            Verdict::OutOfMemory => format!("its `memory` of {}", test.common.limits.memory),
            Verdict::StackOverflow => format!("its `stack` of {}", test.common.limits.stack),
            Verdict::OutputLimit => format!("its `output` of {}", test.common.limits.output),
            Verdict::CompileError => {
                problems =
                    vec!["compiling it needs more than a fifth of a limit in `[compiler]`".into()];
                break;
            }
            verdict => {
                problems.push(format!(
                    "{} passed once, and then didn't: {}",
                    test.common.name,
                    words(verdict)
                ));
                continue;
            }
        };
        problems.push(format!("{} needs more than a fifth of {limit}", test.common.name));
    }
    Ok(Check::new("It has a fivefold margin on every limit", problems))
}

fn template(machine: &Machine, assignment: &Assignment) -> Result<Vec<String>> {
    let path = assignment
        .exercise
        .template
        .as_ref()
        .ok_or_else(|| Error::Unusable("the manifest has no `template`".into()))?;
    let mut report = grade(machine, assignment, &handin::read_file(path, assignment)?)?;
    let earned = report.tests.iter().filter(|test| test.score > Points::ZERO);
    let mut problems: Vec<_> = earned.map(|test| format!("it passes {}", test.name)).collect();
    report.tests.retain(|test| matches!(test.failure, Some(TestFailure::NotRun(_))));
    problems.extend(failures(&report));
    Ok(problems)
}

fn sample_results(
    machine: &Machine,
    assignment: &Assignment,
    reference: &SourceFile,
    progress: Progress,
) -> Result<Check> {
    let samples = sample::all(assignment, &reference.text)?;
    let mut check = Check::new(
        format!(
            "Sample solutions get the results that they declare ({})",
            count(samples.len(), "sample")
        ),
        [],
    );
    let options = Options::new(View::Staff, NonZeroUsize::MIN);
    let grader = Grader::new(machine, assignment, &options, None)?;
    let has_secret_tests = assignment.points(Visibility::Secret) > Points::ZERO;
    let outcomes = jobs::map(
        &samples,
        assignment.jobs_that_fit(jobs::cores()),
        &|done| progress("Grading samples", done, samples.len()),
        |sample| {
            let sample = match sample {
                Ok(sample) => sample,
                Err(error) => return Ok((Some(finding(error.clone())?), None)),
            };
            let (report, path) =
                (grader.grade_file(&sample.submission)?, sample.submission.path.display());
            let slips_by = sample.is_wrong
                && has_secret_tests
                && failing(&report).next().is_some()
                && failing(&report).all(|test| test.visibility == Visibility::Public);
            Ok((
                surprise(sample, &report).map(|how| format!("{path} {how}")),
                slips_by.then(|| format!("{path} passes every secret test")),
            ))
        },
    )?;
    for (problem, note) in outcomes {
        check.problems.extend(problem);
        check.notes.extend(note);
    }
    if samples.is_empty() {
        check.notes.push("there are none; `grader audit` finds weak tests without them".into());
    }
    Ok(check)
}

fn surprise(sample: &Sample, report: &Report) -> Option<String> {
    let mut fails = BTreeMap::new();
    for test in failing(report) {
        fails.entry(test.function.clone()).or_insert(test.verdict);
    }
    let show = |fails: &BTreeMap<String, Verdict>| {
        let lines = fails
            .iter()
            .map(|(function, verdict)| format!("{function} = {}", serde_json::json!(verdict)));
        format!("{{ {} }}", Vec::from_iter(lines).join(", "))
    };
    match (&sample.fails, failing(report).next()) {
        (_, None) if sample.is_wrong => Some("is wrong, but earns full marks".into()),
        (_, Some(test)) if !sample.is_wrong => Some(format!(
            "is right, but fails {}: {}\n{}",
            test.name,
            words(test.verdict),
            render::details_of(test).trim_end()
        )),
        (Some(declared), _) if *declared != fails => Some(format!(
            "fails otherwise than it declares\n  declared  {}\n  actual    {}",
            show(declared),
            show(&fails)
        )),
        // It would stand for a mistake that no test has been shown to catch.
        (None, Some(test)) if test.verdict == Verdict::CompileError => {
            Some(format!("doesn't compile\n{}", render::details_of(test).trim_end()))
        }
        _ => None,
    }
}
