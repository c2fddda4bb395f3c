//! Finds the patterns in `[rules]` that can fit nothing, such as a misspelt one.
//!
//! The compiler can list the modules, types, traits and free functions of `std`, but not the
//! methods of its types. Those are tried, by compiling code that names them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::assignment::{Assignment, CompilerLimits, Edition, Pattern, RuleKey};
use crate::compile::tool::{Privilege, Tool, ToolResult};
use crate::compile::{BuildDir, CompileResult, Compiler, Target, names};
use crate::model::error::{Error, Result, closest};
use crate::model::value::Type;
use crate::os::machine::Machine;
use crate::os::process::Exit;

/// No such module, type or method, or a private one.
const ABSENT: [&str; 6] = ["E0412", "E0425", "E0433", "E0599", "E0603", "E0624"];
/// The built-in types that have methods but no name, by the module that stands for each.
const UNNAMED_TYPES: [(&str, &str); 4] =
    [("slice", "[u8]"), ("array", "[u8; 1]"), ("ptr", "*mut u8"), ("ptr", "*const u8")];
const SCALARS: [&str; 8] = ["i32", "u8", "u32", "usize", "f64", "bool", "char", "str"];

/// A sentence for each such pattern.
pub fn unfitting(machine: &Machine, assignment: &Assignment) -> Result<Vec<String>> {
    let patterns = assignment.compile.rules.patterns();
    let library = Library::list(machine)?;
    let findings: Vec<_> =
        patterns.iter().map(|(key, pattern)| library.judge(*key, pattern)).collect();

    let mut problems = Vec::new();
    let methods = findings.iter().map(|finding| match finding {
        Finding::FitsIfAnyExists(methods) => &methods[..],
        _ => &[],
    });
    let existing = existing(machine, &methods.flatten().collect())?;
    for ((key, pattern), finding) in patterns.iter().zip(&findings) {
        let why = match finding {
            Finding::Fits => continue,
            Finding::FitsIfAnyExists(methods) if methods.iter().any(|it| existing.contains(it)) => {
                continue;
            }
            Finding::FitsIfAnyExists(_) => match inherited(machine, pattern)? {
                Some(other) => {
                    format!("the type gets that method from `{other}`, which is the pattern for it")
                }
                None => library.explain_method(pattern),
            },
            Finding::Nothing(why) => why.clone(),
        };
        problems.push(format!("`{pattern}` in `{key}` fits nothing: {why}"));
    }
    Ok(problems)
}

enum Finding {
    Fits,
    /// With the expressions for the methods that it might mean, such as `<std::vec::Vec<_>>::push`.
    FitsIfAnyExists(Vec<String>),
    /// With the reason.
    Nothing(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Module,
    Type,
    Trait,
    Function,
    /// A macro, a constant or an alias. No path of a function has its name.
    Other,
}

struct Item {
    kind: Kind,
    /// The names of the public items around it, from below `std` on.
    parents: Vec<String>,
    is_in_trait: bool,
}

/// The public items of `std`, by name.
struct Library(BTreeMap<String, Vec<Item>>);

impl Library {
    /// A line of the listing reads `Public Struct Vec {`, and is indented by its depth.
    fn list(machine: &Machine) -> Result<Self> {
        let mut items = BTreeMap::<_, Vec<_>>::new();
        for name in ["core", "alloc", "std"] {
            let mut around: Vec<Option<(Kind, String)>> = Vec::new();
            for line in list_items(machine, name)?.lines() {
                let words: Vec<_> = line.split_whitespace().collect();
                let [visibility, kind, .., name, "{" | "{}"] = words[..] else { continue };
                let kind = match kind {
                    "Mod" => Kind::Module,
                    "Struct" | "Enum" | "Union" => Kind::Type,
                    "Trait" => Kind::Trait,
                    "Fn" | "AssocFn" | "Variant" => Kind::Function,
                    _ => Kind::Other,
                };
                around.truncate((line.len() - line.trim_start().len()) / 4);
                // What is public in a private module is offered by the nearest module outside that.
                let is_hidden_module = kind == Kind::Module && around.contains(&None);
                let is_public =
                    visibility == "Public" && !is_hidden_module && around.get(1) != Some(&None);
                if is_public && kind != Kind::Other {
                    let parents =
                        around.iter().flatten().skip(1).map(|(_, name)| name.clone()).collect();
                    let is_in_trait = matches!(around.last(), Some(Some((Kind::Trait, _))));
                    items.entry(name.to_owned()).or_default().push(Item {
                        kind,
                        parents,
                        is_in_trait,
                    });
                }
                around.push(is_public.then(|| (kind, name.to_owned())));
            }
        }
        let transmute =
            Item { kind: Kind::Function, parents: vec!["mem".into()], is_in_trait: false };
        items.insert("transmute".into(), vec![transmute]);
        let library = Self(items);
        if library.named("Vec").next().is_none() {
            return Err(Error::Machine(
                "this compiler lists `std` in a form that the grader can't read; update the grader"
                    .into(),
            ));
        }
        Ok(library)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Item> {
        self.0.get(name).into_iter().flatten()
    }

    fn judge(&self, key: RuleKey, pattern: &Pattern) -> Finding {
        let segments = pattern.segments();
        let is_whole = segments[0] == "std";
        let Some((last, before)) = segments[usize::from(is_whole)..].split_last() else {
            return Finding::Fits;
        };
        let path_fits = |name: &String, before: &[String]| {
            before.is_empty() && is_built_in(name)
                || self.named(name).any(|item| self.is_at(item, before, is_whole))
        };
        if path_fits(last, before) {
            return Finding::Fits;
        }
        let is_trait_method = self.named(last).any(|item| item.is_in_trait);
        match before.split_last() {
            Some((owner, modules)) if !path_fits(owner, modules) => {
                let is_unknown = |name: &&String| !self.0.contains_key(*name) && !is_built_in(name);
                Finding::Nothing(self.explain_name(before.iter().find(is_unknown).unwrap_or(owner)))
            }
            Some((owner, []))
                if key == RuleKey::Allow && is_trait_method && !self.types(owner).is_empty() =>
            {
                Finding::Fits
            }
            Some((owner, _)) => Finding::FitsIfAnyExists(methods(self.types(owner), last)),
            None if is_whole || last.starts_with(char::is_uppercase) => {
                Finding::Nothing(self.explain_name(last))
            }
            None => Finding::FitsIfAnyExists(methods(self.all_types(), last)),
        }
    }

    /// Whether the path of `item` can end with the segments `before` it. Which of the modules
    /// below the outermost a path has is the compiler's choice, so any of them will do.
    fn is_at(&self, item: &Item, before: &[String], is_whole: bool) -> bool {
        let outermost = item.parents.first();
        let is_beside = |name: &String| {
            self.named(name).any(|other| {
                other.kind == Kind::Module
                    && outermost.is_some()
                    && other.parents.first() == outermost
            })
        };
        let has_own_parent = |name: &String| {
            item.parents.contains(name) || item.kind != Kind::Function && is_beside(name)
        };
        before.iter().all(has_own_parent) && (!is_whole || before.first() == outermost)
    }

    /// The paths that the types of this name may have.
    fn types(&self, name: &str) -> Vec<String> {
        let unnamed = UNNAMED_TYPES.iter().filter(|(module, _)| *module == name);
        let mut paths: BTreeSet<_> = unnamed.map(|(_, ty)| format!("<{ty}>")).collect();
        if is_built_in(name) {
            paths.insert(format!("<{name}>"));
        }
        for item in self.named(name).filter(|item| item.kind == Kind::Type) {
            paths.insert(format!("::std::{}::{name}", item.parents.join("::")));
            // These are defined in private modules, and offered by public ones of other names.
            if item.parents == ["collections"] {
                let modules = ["hash_map", "hash_set", "btree_map", "btree_set"];
                paths.extend(modules.map(|module| format!("::std::collections::{module}::{name}")));
            }
        }
        paths.into_iter().collect()
    }

    fn all_types(&self) -> impl Iterator<Item = String> {
        let is_usual = |items: &Vec<Item>| {
            let is_special = |item: &Item| {
                item.parents.first().is_none_or(|it| ["arch", "simd"].contains(&&**it))
            };
            items.iter().any(|item| item.kind == Kind::Type && !is_special(item))
        };
        let named =
            self.0.iter().filter(move |(_, items)| is_usual(items)).map(|(name, _)| &**name);
        let built_in = SCALARS.into_iter().chain(["slice", "array", "ptr"]);
        built_in.chain(named).flat_map(|name| self.types(name))
    }

    fn explain_method(&self, pattern: &Pattern) -> String {
        let [.., owner, last] = pattern.segments() else {
            return self.explain_name(&pattern.segments()[0]);
        };
        let traits =
            self.named(last).filter(|item| item.is_in_trait).filter_map(|item| item.parents.last());
        match traits.into_iter().next() {
            _ if self.types(owner).is_empty() => self.explain_name(last),
            Some(name) => format!("a trait's method goes by the trait, as in `{name}::{last}`"),
            None => format!("`{owner}` has no method `{last}`"),
        }
    }

    fn explain_name(&self, name: &str) -> String {
        if let Some(item) = self.named(name).next() {
            let path =
                Vec::from_iter(["std"].into_iter().chain(item.parents.iter().map(|it| &**it)));
            return format!("did you mean `{}::{name}`?", path.join("::"));
        }
        let help = match closest(name, self.0.keys().map(String::as_str)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "rules see no macro and no constant".into(),
        };
        format!("`std` has no function, type or module `{name}`; {help}")
    }
}

/// The compiler's listing of the items in `name`, which is one of the crates of `std`.
fn list_items(machine: &Machine, name: &str) -> Result<String> {
    let toolchain = &machine.toolchain;
    let file = toolchain.crate_file(name, "rmeta").or_else(|| toolchain.crate_file(name, "rlib"));
    let arguments = ["-Zls=items".into(), file.unwrap_or_default().to_string_lossy().into()];
    let rustc = Tool {
        machine,
        program: &toolchain.rustc,
        limits: CompilerLimits::default(),
        privilege: Privilege::UnstableFlags,
    };
    match rustc.run(&BuildDir::new(machine)?, &arguments)? {
        ToolResult::Exited { exit: Exit::Code(0), output, .. } => Ok(output),
        failure => Err(Error::Machine(format!(
            "the compiler can't list `{name}`: {}",
            CompileResult::from(failure)
        ))),
    }
}

/// `slice::sort` for `Vec::sort`, and likewise for the methods that a `String` has from `str`.
fn inherited(machine: &Machine, pattern: &Pattern) -> Result<Option<String>> {
    let (module, ty, name) = match pattern.segments() {
        [.., owner, name] if owner == "Vec" => ("slice", "<[u8]>", name),
        [.., owner, name] if owner == "String" => ("str", "<str>", name),
        _ => return Ok(None),
    };
    let method = methods([ty.to_owned()], name);
    let exists = !existing(machine, &method.iter().collect())?.is_empty();
    Ok(exists.then(|| format!("{module}::{name}")))
}

fn is_built_in(name: &str) -> bool {
    Type::scalar(name).is_some_and(|ty| ty != Type::String)
}

fn methods(types: impl IntoIterator<Item = String>, name: &str) -> Vec<String> {
    types.into_iter().map(|ty| format!("{ty}::r#{name}")).collect()
}

/// Those of `methods` that the compiler knows.
fn existing<'a>(machine: &Machine, methods: &BTreeSet<&'a String>) -> Result<BTreeSet<&'a String>> {
    /// So many errors stay within the limits on the compiler.
    const AT_ONCE: usize = 500;
    let (mut existing, dir) = (methods.clone(), BuildDir::new(machine)?);
    let compiler = Compiler::new(machine, Edition::default(), CompilerLimits::default());
    for methods in Vec::from_iter(methods).chunks(AT_ONCE) {
        // Without the prelude's traits, a type has only its own methods.
        let mut source = String::from("#![no_implicit_prelude] #![allow(warnings)]\n");
        for (number, method) in methods.iter().enumerate() {
            let _ = writeln!(source, "fn f{number}() {{ let _ = {method}; }}");
        }
        dir.write(names::ROOT, source)?;
        let errors = match compiler.compile(&dir, Target::Check)? {
            CompileResult::Compiled { .. } | CompileResult::Denied(_) => continue,
            CompileResult::Errors(errors) => errors,
            failure => {
                return Err(Error::Machine(format!("can't check the rules' patterns: {failure}")));
            }
        };
        for error in errors.iter().filter(|error| error.has_code(&ABSENT)) {
            let line = error.place_in(names::ROOT).and_then(|place| place.line.checked_sub(2));
            line.and_then(|line| methods.get(line)).map(|method| existing.remove(*method));
        }
    }
    Ok(existing)
}
