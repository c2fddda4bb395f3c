//! Finds the patterns in `[rules]` that match nothing in `std`, such as a misspelt name.
//!
//! The compiler can list the modules, types, traits and free functions of `std`, but not the
//! methods of its types. To learn whether a method exists, this module compiles code that names it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::assignment::{Assignment, CompilerLimits, Edition, Pattern, RuleKey};
use crate::compile::tool::{Privilege, Tool, ToolResult};
use crate::compile::{BuildDir, CompileResult, Compiler, Target, names};
use crate::model::error::{Error, Result, closest};
use crate::model::value::Type;
use crate::os::machine::Machine;
use crate::os::process::Exit;

/// The compiler's error codes for a module, type or method that is missing or private.
const ABSENT: [&str; 6] = ["E0412", "E0425", "E0433", "E0599", "E0603", "E0624"];
/// The built-in types that have methods but no name, by the module that stands for each.
const UNNAMED_TYPES: [(&str, &str); 4] =
    [("slice", "[u8]"), ("array", "[u8; 1]"), ("ptr", "*mut u8"), ("ptr", "*const u8")];
const SCALARS: [&str; 8] = ["i32", "u8", "u32", "usize", "f64", "bool", "char", "str"];

/// Returns a message for each pattern that matches nothing.
pub fn unmatched(machine: &Machine, assignment: &Assignment) -> Result<Vec<String>> {
    let patterns = assignment.compile.rules.patterns();
    let items = StdItems::list(machine)?;
    let lookups = Vec::from_iter(patterns.iter().map(|(key, it)| items.look_up(*key, it)));
    let methods = lookups.iter().flat_map(|lookup| match lookup {
        Lookup::FoundIfAnyExists(methods) => &methods[..],
        _ => &[],
    });
    let existing = existing(machine, &methods.collect())?;

    let mut problems = Vec::new();
    for ((key, pattern), lookup) in patterns.iter().zip(&lookups) {
        let why = match lookup {
            Lookup::Found => continue,
            Lookup::FoundIfAnyExists(paths) if paths.iter().any(|it| existing.contains(it)) => {
                continue;
            }
            Lookup::FoundIfAnyExists(_) => match inherited(machine, pattern)? {
                Some(other) => {
                    format!("the type gets that method from `{other}`, which is the pattern for it")
                }
                None => items.explain_method(pattern),
            },
            Lookup::Missing(why) => why.clone(),
        };
        problems.push(format!("`{pattern}` in `{key}` fits nothing: {why}"));
    }
    Ok(problems)
}

/// The result of looking up one pattern in [`StdItems`].
enum Lookup {
    Found,
    /// The pattern may mean any of these methods, such as `<std::vec::Vec<_>>::push`.
    FoundIfAnyExists(Vec<String>),
    /// The text explains why nothing matches.
    Missing(String),
}

#[derive(Clone, Copy, PartialEq)]
enum ItemKind {
    Module,
    Type,
    Trait,
    Function,
    /// A macro, a constant or an alias. Its name is never part of a function's path.
    Other,
}

struct StdItem {
    kind: ItemKind,
    /// The names of the public items that enclose this item, outermost first and without `std`.
    parents: Vec<String>,
    is_in_trait: bool,
}

/// The public items of `std`, by name.
struct StdItems(BTreeMap<String, Vec<StdItem>>);

impl StdItems {
    /// Parses the compiler's listing, whose lines read `Public Struct Vec {`, indented by depth.
    fn list(machine: &Machine) -> Result<Self> {
        let mut items = BTreeMap::<_, Vec<_>>::new();
        for name in ["core", "alloc", "std"] {
            let mut around: Vec<Option<(ItemKind, String)>> = Vec::new();
            for line in list_items(machine, name)?.lines() {
                let words: Vec<_> = line.split_whitespace().collect();
                let [visibility, kind, .., name, "{" | "{}"] = words[..] else { continue };
                let kind = match kind {
                    "Mod" => ItemKind::Module,
                    "Struct" | "Enum" | "Union" => ItemKind::Type,
                    "Trait" => ItemKind::Trait,
                    "Fn" | "AssocFn" | "Variant" => ItemKind::Function,
                    _ => ItemKind::Other,
                };
                around.truncate((line.len() - line.trim_start().len()) / 4);
                // A public item of a private module is re-exported by the nearest public module.
                let is_hidden_module = kind == ItemKind::Module && around.contains(&None);
                let is_public =
                    visibility == "Public" && !is_hidden_module && around.get(1) != Some(&None);
                if is_public && kind != ItemKind::Other {
                    let parents =
                        around.iter().flatten().skip(1).map(|(_, name)| name.clone()).collect();
                    let is_in_trait = matches!(around.last(), Some(Some((ItemKind::Trait, _))));
                    let item = StdItem { kind, parents, is_in_trait };
                    items.entry(name.to_owned()).or_default().push(item);
                }
                around.push(is_public.then(|| (kind, name.to_owned())));
            }
        }
        let transmute =
            StdItem { kind: ItemKind::Function, parents: vec!["mem".into()], is_in_trait: false };
        items.insert("transmute".into(), vec![transmute]);
        if !items.contains_key("Vec") {
            return Err(Error::Machine(
                "this compiler lists `std` in a form that the grader can't read; update the grader"
                    .into(),
            ));
        }
        Ok(Self(items))
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &StdItem> {
        self.0.get(name).into_iter().flatten()
    }

    fn look_up(&self, key: RuleKey, pattern: &Pattern) -> Lookup {
        let segments = pattern.segments();
        let is_whole = segments[0] == "std";
        let Some((last, before)) = segments[usize::from(is_whole)..].split_last() else {
            return Lookup::Found;
        };
        let path_fits = |name: &String, before: &[String]| {
            before.is_empty() && is_built_in(name)
                || self.named(name).any(|item| self.is_at(item, before, is_whole))
        };
        if path_fits(last, before) {
            return Lookup::Found;
        }
        let is_trait_method = self.named(last).any(|item| item.is_in_trait);
        match before.split_last() {
            Some((owner, modules)) if !path_fits(owner, modules) => {
                let is_unknown = |name: &&String| !self.0.contains_key(*name) && !is_built_in(name);
                Lookup::Missing(self.explain_name(before.iter().find(is_unknown).unwrap_or(owner)))
            }
            Some((owner, []))
                if key == RuleKey::Allow && is_trait_method && !self.types(owner).is_empty() =>
            {
                Lookup::Found
            }
            Some((owner, _)) => Lookup::FoundIfAnyExists(methods(self.types(owner), last)),
            None if is_whole || last.starts_with(char::is_uppercase) => {
                Lookup::Missing(self.explain_name(last))
            }
            None => Lookup::FoundIfAnyExists(methods(self.all_types(), last)),
        }
    }

    /// Whether the segments `before` can precede the name of `item` in a path. The compiler chooses
    /// which inner modules a path shows, so any module within the item's outermost one will do.
    fn is_at(&self, item: &StdItem, before: &[String], is_whole: bool) -> bool {
        let outermost = item.parents.first();
        let is_beside = |name: &String| {
            let mut modules = self.named(name).filter(|other| other.kind == ItemKind::Module);
            outermost.is_some() && modules.any(|other| other.parents.first() == outermost)
        };
        let has_own_parent = |name: &String| {
            item.parents.contains(name) || item.kind != ItemKind::Function && is_beside(name)
        };
        before.iter().all(has_own_parent) && (!is_whole || before.first() == outermost)
    }

    /// Returns every path that a type called `name` may have.
    fn types(&self, name: &str) -> Vec<String> {
        let unnamed = UNNAMED_TYPES.iter().filter(|(module, _)| *module == name);
        let mut paths: BTreeSet<_> = unnamed.map(|(_, ty)| format!("<{ty}>")).collect();
        if is_built_in(name) {
            paths.insert(format!("<{name}>"));
        }
        for item in self.named(name).filter(|item| item.kind == ItemKind::Type) {
            paths.insert(format!("::std::{}::{name}", item.parents.join("::")));
            // Collections are defined in private modules, and re-exported by these public modules.
            if item.parents == ["collections"] {
                let modules = ["hash_map", "hash_set", "btree_map", "btree_set"];
                paths.extend(modules.map(|module| format!("::std::collections::{module}::{name}")));
            }
        }
        paths.into_iter().collect()
    }

    fn all_types(&self) -> impl Iterator<Item = String> {
        let is_usual_type = |item: &StdItem| {
            item.kind == ItemKind::Type
                && item.parents.first().is_some_and(|it| !["arch", "simd"].contains(&&**it))
        };
        let named = self.0.iter().filter(move |(_, items)| items.iter().any(is_usual_type));
        let built_in = SCALARS.into_iter().chain(["slice", "array", "ptr"]);
        built_in.chain(named.map(|(name, _)| &**name)).flat_map(|name| self.types(name))
    }

    fn explain_method(&self, pattern: &Pattern) -> String {
        let [.., owner, last] = pattern.segments() else {
            return self.explain_name(&pattern.segments()[0]);
        };
        let in_traits = self.named(last).filter(|item| item.is_in_trait);
        match in_traits.filter_map(|item| item.parents.last()).next() {
            _ if self.types(owner).is_empty() => self.explain_name(last),
            Some(name) => format!("a trait's method goes by the trait, as in `{name}::{last}`"),
            None => format!("`{owner}` has no method `{last}`"),
        }
    }

    fn explain_name(&self, name: &str) -> String {
        if let Some(item) = self.named(name).next() {
            let path = [&["std".to_owned()], &item.parents[..]].concat().join("::");
            return format!("did you mean `{path}::{name}`?");
        }
        let help = match closest(name, self.0.keys().map(String::as_str)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "rules see no macro and no constant".into(),
        };
        format!("`std` has no function, type or module `{name}`; {help}")
    }
}

/// Returns the compiler's listing of the items in the crate `name`: `core`, `alloc` or `std`.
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

/// Returns the right pattern for a method that a `Vec` gets from a slice, or a `String` from `str`.
/// For `Vec::sort`, that is `slice::sort`.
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

fn existing<'a>(machine: &Machine, methods: &BTreeSet<&'a String>) -> Result<BTreeSet<&'a String>> {
    /// The errors for this many methods stay within the compiler's limits.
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
