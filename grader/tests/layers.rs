//! Holds the source to the layers of `docs/architecture.md`, and allows no circle of imports.
//!
//! A folder's `mod.rs` is its front door. It may use the modules inside, and they may use what it
//! defines, but they must not use each other in a circle, not even through its `pub use`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use rustc_lexer::TokenKind;
use walkdir::WalkDir;

/// From the bottom up. A module may use only those of earlier rows.
const GRADER: &[&[&str]] = &[
    &["runtime"],
    &["model"],
    &["os"],
    &["assignment"],
    &["compile", "run", "handin"],
    &["kinds"],
    &["grade"],
    &["render"],
    &["author", "class", "submit", "api"],
    &["cli", "hosting", "fuzzing"],
];

/// A path from the crate's root, such as `["os", "cache", "Cache"]`.
type ItemPath = Vec<String>;

#[derive(Default)]
struct Crate {
    /// The paths that each module's file names.
    uses: BTreeMap<ItemPath, Vec<ItemPath>>,
    /// Where each imported name really is.
    imports: BTreeMap<ItemPath, ItemPath>,
}

impl Crate {
    fn read(name: &str) -> Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
        // The starter course is data, and tests may use whatever they check.
        let is_code = |name: &std::ffi::OsStr| name != "starter" && name != "tests.rs";
        let walk = WalkDir::new(&source).into_iter().filter_entry(|it| is_code(it.file_name()));
        let files = walk
            .map(|it| it.unwrap().into_path())
            .filter(|it| it.extension() == Some("rs".as_ref()));
        Self::of(files.map(|file| {
            let path = file.strip_prefix(&source).unwrap().with_extension("");
            let parts = path.iter().map(|part| part.to_str().unwrap().to_owned());
            (parts.collect(), fs::read_to_string(file).unwrap())
        }))
    }

    fn of(files: impl Iterator<Item = (ItemPath, String)>) -> Self {
        let (mut all, mut written) = (Self::default(), BTreeMap::new());
        for (mut module, text) in files {
            module.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
            written.insert(module, paths(text.split("#[cfg(test)]\nmod tests {").next().unwrap()));
        }
        for (module, paths) in &written {
            for (path, is_import) in paths {
                let (mut whole, mut rest) = (module.clone(), &path[..]);
                match path[0].as_str() {
                    "crate" => (whole, rest) = (Vec::new(), &path[1..]),
                    "self" => rest = &path[1..],
                    "super" => {
                        while rest.first().is_some_and(|part| part == "super") {
                            (_, rest) = (whole.pop(), &rest[1..]);
                        }
                    }
                    _ if written.contains_key(&[module, &path[..1]].concat()) => {}
                    _ => continue,
                }
                whole.extend(rest.iter().filter(|part| *part != "self").cloned());
                if *is_import {
                    let name = [module, &whole[whole.len().saturating_sub(1)..]].concat();
                    all.imports.insert(name, whole.clone());
                }
                all.uses.entry(module.clone()).or_default().push(whole);
            }
            all.uses.entry(module.clone()).or_default();
        }
        all
    }

    fn resolve(&self, path: &[String]) -> ItemPath {
        let import = (1..=path.len()).find_map(|length| {
            let target = self
                .imports
                .get(&path[..length])
                .filter(|_| !self.uses.contains_key(&path[..length]))?;
            Some([target, &path[length..]].concat())
        });
        import.map_or(path.to_vec(), |path| self.resolve(&path))
    }

    /// For each module, those in the same folder that it or its submodules use.
    fn graph(&self) -> BTreeMap<ItemPath, BTreeSet<ItemPath>> {
        let mut graph = BTreeMap::<_, BTreeSet<_>>::new();
        for (module, paths) in &self.uses {
            for path in paths.iter().map(|path| self.resolve(path)) {
                let shared = module.iter().zip(&path).take_while(|(a, b)| a == b).count();
                if let (Some(from), Some(to)) = (module.get(..=shared), path.get(..=shared))
                    && self.uses.contains_key(to)
                {
                    graph.entry(from.to_vec()).or_default().insert(to.to_vec());
                }
            }
        }
        graph
    }

    /// The imports that lie on a circle.
    fn circles(&self) -> Vec<String> {
        let graph = self.graph();
        let leads_to = |start: &ItemPath, goal: &ItemPath| {
            let (mut pending, mut seen) = (vec![start], BTreeSet::new());
            while let Some(module) = pending.pop() {
                pending
                    .extend(graph.get(module).into_iter().flatten().filter(|it| seen.insert(*it)));
            }
            seen.contains(goal)
        };
        let edges = graph.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
        let closing = edges.filter(|(from, to)| leads_to(to, from));
        closing.map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::"))).collect()
    }
}

/// Every path with `::` in `text`, with braces spelt out, and whether a `use` has it.
fn paths(text: &str) -> Vec<(ItemPath, bool)> {
    let mut end = 0;
    let words = rustc_lexer::tokenize(text).filter_map(|token| {
        end += token.len;
        let is_code = !matches!(token.kind, TokenKind::Whitespace | TokenKind::LineComment);
        is_code.then(|| &text[end - token.len..end])
    });
    let (mut found, mut path, mut prefixes) = (Vec::new(), ItemPath::new(), Vec::<ItemPath>::new());
    let (mut is_import, mut colons) = (false, 0);
    for word in words {
        let is_name = word.starts_with(|c: char| c.is_alphabetic() || c == '_');
        match word {
            ":" => {}
            "{" if is_import => prefixes.push(std::mem::take(&mut path)),
            _ if is_name && colons == 2 => path.push(word.into()),
            _ => {
                let whole = [prefixes.concat(), path.clone()].concat();
                found.extend((whole.len() > 1 && !path.is_empty()).then_some((whole, is_import)));
                path = Vec::from_iter((is_name && word != "use").then(|| word.to_owned()));
                prefixes.pop_if(|_| word == "}");
                is_import = word == "use" || is_import && ![";", "<"].contains(&word);
            }
        }
        colons = if word == ":" { colons + 1 } else { 0 };
    }
    found
}

#[test]
fn each_module_of_the_grader_uses_only_the_layers_below_it() {
    let layer = |name: &str| {
        let found = GRADER.iter().position(|layer| layer.contains(&name));
        found.unwrap_or_else(|| panic!("`{name}` is in no layer"))
    };
    let graph = Crate::read("grader").graph();
    assert!(graph[&vec!["grade".to_owned()]].contains(&vec!["kinds".to_owned()]));
    for (from, all) in graph.iter().filter(|(from, _)| from.len() == 1) {
        for to in all {
            assert!(layer(&to[0]) < layer(&from[0]), "`{}` must not use `{}`", from[0], to[0]);
        }
    }
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let circles = ["grader", "server", "game"].map(|name| (name, Crate::read(name).circles()));
    assert!(circles.iter().all(|(_, circles)| circles.is_empty()), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_braces_expressions_and_reexports() {
    let circles = |last: &str| {
        let files = [
            ("lib", "mod a; mod b;"),
            ("a/mod", "mod x; mod y; pub use x::X;"),
            ("a/x", "use super::{y::{Y, Z}}; pub struct X;"),
            ("a/y", last),
            ("b", "fn f() { crate::a::g() }"),
        ];
        let file =
            |(path, text): (&str, &str)| (path.split('/').map(String::from).collect(), text.into());
        Crate::of(files.into_iter().map(file)).circles()
    };
    assert!(circles("use super::g; // use super::X;").is_empty());
    assert_eq!(circles("use super::X;"), ["a::x uses a::y", "a::y uses a::x"]);
    assert_eq!(circles("const N: u8 = crate::b::N;"), ["a uses b", "b uses a"]);
}
