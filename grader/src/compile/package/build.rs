//! Builds the units that some tests need, for one submission.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::built::{Built, Finding};
use super::causes::Removal;
use super::lint::Linter;
use super::plan::{Unit, UnitKind};
use super::prebuilt::Prebuilt;
use super::rounds::Rounds;
use super::sources::{Author, Sources};
use super::unit_folder::{Layout, UNITS, UnitFolder};
use super::warm_folders::{WarmFolder, WarmFolders};
use crate::assignment::Assignment;
use crate::compile::names::MARKER;
use crate::compile::target::INCREMENTAL_FOLDER;
use crate::compile::{BuildDir, Compiler, incremental};
use crate::model::digest::Digest;
use crate::model::error::{Blame, Result};
use crate::model::fault::{FaultKind, Message};
use crate::os::machine::Machine;
use crate::os::{files, jobs, sandbox};

pub struct BuildRequest<'a> {
    pub machine: &'a Machine,
    pub assignment: &'a Assignment,
    pub prebuilt: &'a Prebuilt,
    /// These are the plan's units, and then any others.
    pub units: &'a [Unit],
    /// The indices of the units to build. The libraries that they use are built too.
    pub wanted: &'a [usize],
    pub sources: &'a Sources<'a>,
    /// Below the build's folder, the package's files are put here, and this is its `target` folder.
    pub copy: &'a Path,
    pub copys_target: &'a Path,
    /// A library or a program is taken from this build if no secret file would change it.
    pub public: Option<&'a Build>,
    pub may_repair: bool,
    /// This looks at each unit, in place of the compiler.
    pub linter: Option<Linter<'a>>,
    /// Whether the programs get the line tables that a backtrace needs.
    pub has_lines: bool,
    pub incremental: Option<Incremental<'a>>,
    pub jobs: usize,
}

/// Where the compiler's incremental state comes from, and goes to.
pub enum Incremental<'a> {
    /// One person is editing the submission, and the cache has the state of each unit under this key.
    Edits(Digest),
    /// Many submissions are built in turn. They have only the staff's tests in common.
    Submissions(&'a WarmFolders),
}

/// Compiled units. Nothing else is left in their folder, so a test finds no source there.
pub struct Build {
    pub dir: BuildDir,
    /// This folder stands for `target/debug`.
    pub programs: PathBuf,
    /// There is an entry for each unit, which is empty if the unit wasn't needed.
    pub built: Vec<Option<Arc<Built>>>,
    /// The variables that cargo would set for each unit that was wanted.
    pub variables: BTreeMap<usize, BTreeMap<String, String>>,
    /// This is dropped after `dir`, which lies in it.
    _warm_folder: Option<WarmFolder>,
}

struct Builder<'a> {
    request: &'a BuildRequest<'a>,
    layout: &'a Layout<'a>,
    is_warm: bool,
    built: Vec<OnceLock<Result<Arc<Built>>>>,
}

impl<'a> BuildRequest<'a> {
    /// Makes a request for the `wanted` units of the plan, which are repaired and have no extras.
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        prebuilt: &'a Prebuilt,
        sources: &'a Sources,
        wanted: &'a [usize],
    ) -> Self {
        Self {
            machine,
            assignment,
            prebuilt,
            units: &prebuilt.plan.units,
            wanted,
            sources,
            copy: "package".as_ref(),
            copys_target: "package/target".as_ref(),
            public: None,
            may_repair: true,
            linter: None,
            has_lines: false,
            incremental: None,
            jobs: 1,
        }
    }
}

impl Build {
    pub fn new(request: &BuildRequest) -> Result<Self> {
        let BuildRequest { machine, prebuilt, units, wanted, sources, .. } = *request;
        // A student's procedural macro runs inside the compiler, and could read or change the state.
        let has_own_macros = units.iter().any(|unit| unit.kind == UnitKind::ProcMacro);
        let warm = match &request.incremental {
            Some(Incremental::Submissions(folders)) if !has_own_macros => folders.take(machine)?,
            _ => None,
        };
        let (dir, warm_folder) = match (warm, &request.incremental) {
            (Some((dir, folder)), _) => (dir, Some(folder)),
            (None, Some(Incremental::Edits(key))) => (incremental::restore(machine, key)?, None),
            (None, _) => (BuildDir::new(machine)?, None),
        };
        let programs = Path::new("target").join(prebuilt.profile);
        for folder in [programs.join("deps"), programs.join("examples"), INCREMENTAL_FOLDER.into()]
        {
            dir.make_folders(&folder)?;
        }
        let public = |path: &&String| !sources.secret.contains(*path);
        for (path, source) in sources.code.iter().filter(|(path, _)| public(path)) {
            dir.put(request.copy.join(path), &source.text)?;
        }
        sources
            .data
            .iter()
            .try_for_each(|(path, content)| dir.put(request.copy.join(path), content))?;
        let layout = Layout {
            dir: &dir,
            prebuilt,
            copy: dir.path(request.copy),
            copys_target: dir.path(request.copys_target),
            programs: dir.path(programs),
            has_lines: request.has_lines,
            // The compiler moves its metadata into place, which Landlock's first version refuses.
            is_check: matches!(request.linter, Some(Linter::Clippy(_)))
                && sandbox::allows_renames(),
            has_spare_cores: request.jobs > wanted.len(),
        };
        let builder = Builder {
            request,
            layout: &layout,
            is_warm: warm_folder.is_some(),
            built: units.iter().map(|_| OnceLock::new()).collect(),
        };
        // Libraries go first, since a job would otherwise wait for one while it could work.
        let mut order = Vec::from_iter(
            wanted.iter().flat_map(|&it| builder.libraries_of(it)).chain(wanted.iter().copied()),
        );
        order.sort_by_key(|&unit| {
            (!units[unit].is_library(), !builder.libraries_of(unit).is_empty(), unit)
        });
        order.dedup();
        jobs::each(&order, request.jobs, |_, &unit| builder.get(unit).map(drop))?;

        let built = builder
            .built
            .into_iter()
            .map(|it| it.into_inner().transpose())
            .collect::<Result<_>>()?;
        let variables = wanted.iter().map(|&unit| (unit, layout.variables(&units[unit]))).collect();
        if let Some(Incremental::Edits(key)) = &request.incremental {
            incremental::keep(machine, &dir, key);
        }
        warm_folder.iter().for_each(|folder| folder.keep(&dir));
        for folder in [dir.path(UNITS), dir.path(INCREMENTAL_FOLDER), layout.copy] {
            let _ = fs::remove_dir_all(folder);
        }
        let programs = layout.programs;
        // A program has its tests' values in it, and only a backtrace needs to read it.
        dir.open_to_others(&programs, request.has_lines)?;
        Ok(Self { dir, programs, built, variables, _warm_folder: warm_folder })
    }

    pub fn all_built(&self) -> impl Iterator<Item = &Built> {
        self.built.iter().flatten().map(|built| &**built)
    }

    pub fn removals(&self) -> impl Iterator<Item = &Removal> {
        self.all_built().flat_map(|built| &built.removals)
    }

    /// Returns the first of the student's items that doesn't compile.
    pub fn first_error(&self, sources: &Sources) -> Option<&Removal> {
        let mut own = self.removals().filter(|it| sources.code[&it.path].author == Author::Student);
        own.find(|it| it.causes.iter().any(|it| !it.breaks_rule()))
    }

    /// Returns the removal whose stub has panicked, if `text` has that panic's message.
    pub fn removal_named_in(&self, text: &str) -> Option<&Removal> {
        let text = text.contains(MARKER).then(|| text.replace("\\n", " "))?;
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        let mut markers = words.filter(|it| it.starts_with(MARKER));
        markers.find_map(|word| self.removals().find(|it| word == it.marker))
    }

    /// Returns the errors that a reader should see even if no test meets them. A test can't tell why
    /// a program that it has started fails, so the errors in the staff's programs are among them.
    pub fn errors(&self, units: &[Unit], sources: &Sources) -> Vec<Message> {
        let mut messages = Vec::new();
        for (unit, built) in
            units.iter().zip(&self.built).filter_map(|(unit, it)| Some((unit, it.as_ref()?)))
        {
            let is_shown =
                |it: &&Removal| !unit.is_test || sources.code[&it.path].author == Author::Student;
            let causes = built.removals.iter().filter(is_shown).flat_map(|it| &it.causes);
            let fault = built
                .fault
                .iter()
                .filter(|it| built.errors.is_empty() && it.kind != FaultKind::RuleBroken);
            messages.extend(
                causes.map(|it| &it.message).chain(fault.flat_map(|it| &it.messages)).cloned(),
            );
        }
        messages
    }

    /// Returns the findings of every unit, in the order of the files.
    pub fn findings(&self) -> Vec<&Finding> {
        let mut findings = Vec::from_iter(self.all_built().flat_map(|built| &built.findings));
        findings.sort_by_key(|it| (&it.path, it.line, &it.message.text));
        findings.dedup();
        findings
    }
}

impl Builder<'_> {
    /// Returns the package's own libraries that `unit` names.
    fn libraries_of(&self, unit: usize) -> Vec<usize> {
        let units = self.request.units;
        (0..units.len())
            .filter(|&it| units[unit].externs.values().any(|file| units[it].makes(file)))
            .collect()
    }

    fn get(&self, unit: usize) -> Result<Arc<Built>> {
        self.built[unit].get_or_init(|| self.build(unit)).clone()
    }

    fn build(&self, number: usize) -> Result<Arc<Built>> {
        let BuildRequest { machine, assignment, units, sources, .. } = *self.request;
        let (unit, libraries, mut inherited) =
            (&units[number], self.libraries_of(number), Vec::new());
        for &library in &libraries {
            let built = self.get(library)?;
            if let Some(fault) = &built.fault {
                return Ok(Built::failed(fault.clone()).into());
            }
            inherited.extend_from_slice(&built.removals);
        }
        if let Some(built) = self.take_from_public(number, &libraries)? {
            return Ok(built);
        }
        let is_staffs_test = matches!(unit.kind, UnitKind::IntegrationTest | UnitKind::DocTests)
            && sources.code.get(&unit.root).is_some_and(|it| it.author == Author::Staff);
        let folder = UnitFolder {
            layout: self.layout,
            unit,
            libraries: libraries.iter().map(|&it| &units[it]).collect(),
            compiler: Compiler::for_assignment(machine, assignment),
            number,
            is_incremental: matches!(self.request.incremental, Some(Incremental::Edits(_)))
                || self.is_warm && is_staffs_test,
        };
        folder.fill(sources)?;
        let rounds = Rounds::new(assignment, &folder, sources, inherited);
        let may_repair = self.request.may_repair && unit.kind != UnitKind::CompileFail;
        let built = match self.request.linter {
            Some(linter) => linter.look(machine, assignment.compile.limits, &folder, sources)?,
            None if may_repair => rounds.with_repair()?,
            None => rounds.without_repair()?,
        };
        // Other units are still being compiled, so there is time for this now.
        folder.remove();
        Ok(built.into())
    }

    fn take_from_public(&self, number: usize, libraries: &[usize]) -> Result<Option<Arc<Built>>> {
        let (unit, secret) = (&self.request.units[number], &self.request.sources.secret);
        let Some(public) = self.request.public.filter(|_| !unit.is_test) else { return Ok(None) };
        let publics = |unit: usize| public.built.get(unit).cloned().flatten();
        let is_shared = |&unit: &usize| {
            publics(unit).zip(self.get(unit).ok()).is_some_and(|(a, b)| Arc::ptr_eq(&a, &b))
        };
        let is_same = |built: &Arc<Built>| {
            !built.inputs.has_fixed_paths
                && !built.inputs.files.iter().any(|it| secret.contains(it))
                && libraries.iter().all(is_shared)
        };
        let Some(built) = publics(number).filter(is_same) else { return Ok(None) };
        if built.fault.is_none() {
            let [from, to] =
                [&public.programs, &self.layout.programs].map(|it| it.join(unit.output()));
            files::share(&from, &to).or_machine("can't copy a library")?;
        }
        Ok(Some(built))
    }
}
