//! Looks for answers and secret cases in a handout. They get there by ordinary slips, as when an
//! author solves the template to try it out, or copies or links the wrong file.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;

use crate::assignment::{Assignment, Case, Package};
use crate::author::syntax::methods;
use crate::compile::items::ItemKind;
use crate::kinds::given::outline::Outline;
use crate::model::error::Result;
use crate::model::submission::MAX_FILE_BYTES;
use crate::model::test::Visibility;
use crate::model::tree::{self, Tree};
use crate::model::units::Bytes;
use crate::model::{text, tokens};
use crate::os::files;

/// A function body or a call that is shorter than these lengths may match by chance.
const MIN_BODY_LENGTH: usize = 24;
const MIN_CALL_LENGTH: usize = 40;

/// Removes the characters that differ with layout and notation, so that copies compare equal.
fn normalise(text: &str) -> String {
    text.replace("vec!", "").replace(|c: char| c.is_whitespace() || "&,\\".contains(c), "")
}

fn without_comments(source: &str) -> String {
    tokens::from(source, 0).map(|token| &source[token.span()]).collect()
}

/// Returns the reference's functions and methods, except any that are given to students.
fn answers<'a>(
    assignment: &Assignment,
    items: impl Iterator<Item = &'a syn::Item>,
) -> Vec<(&'a syn::Signature, &'a syn::Block)> {
    let (required, given) =
        (assignment.calls.required_names(), &assignment.exercise.given_functions);
    let mut functions = Vec::new();
    // If the manifest has no `given` key, public code that no test calls counts as given.
    for item in items {
        match item {
            syn::Item::Fn(it)
                if given.is_some()
                    || matches!(it.vis, syn::Visibility::Inherited)
                    || required.iter().any(|name| it.sig.ident == name) =>
            {
                functions.push((&it.sig, &*it.block))
            }
            syn::Item::Impl(block) if given.is_some() || assignment.calls.driver.is_some() => {
                functions.extend(methods(block).map(|it| (&it.sig, &it.block)))
            }
            _ => {}
        }
    }
    functions.retain(|(signature, _)| !given.iter().flatten().any(|name| signature.ident == name));
    functions
}

/// Describes the first leak in `tree`, if there is any.
pub fn find(assignment: &Assignment, tree: &Tree) -> Result<Option<String>> {
    if let Some(leak) = of_programs(assignment, tree) {
        return Ok(Some(leak));
    } else if let Some(package) = &assignment.package {
        return in_package(assignment, package, tree);
    }
    // Each secret is a description, and the text to search for.
    let mut secrets: Vec<(String, String)> = Vec::new();
    for path in assignment.private_files() {
        let text = files::read_text(&path, Bytes::mib(16))?;
        secrets.push((format!("all of {}", path.display()), normalise(&text)));
    }
    if let Some(reference) = assignment.exercise.reference.as_ref().filter(|path| path.exists()) {
        let file = syn::parse_file(&files::read_text(reference, MAX_FILE_BYTES)?);
        for (signature, body) in answers(assignment, file.iter().flat_map(|file| &file.items)) {
            let (name, head) = (&signature.ident, signature.to_token_stream().to_string());
            let body = body.to_token_stream().to_string();
            // A short body may match by chance, so it is searched for together with its signature.
            let sought = if normalise(&body).len() < MIN_BODY_LENGTH { head + &body } else { body };
            let what = format!("the reference's `{name}`; if that is meant, list it in `given`");
            secrets.push((what, normalise(&sought)));
        }
    }
    let calls = &assignment.calls;
    let tests =
        |visibility| calls.tests.iter().filter(move |it| it.common.visibility == visibility);
    let call = |case: &Case| normalise(&calls.call_text(case));
    let public: HashSet<_> = tests(Visibility::Public).flat_map(|it| &it.cases).map(call).collect();
    for test in tests(Visibility::Secret) {
        let name = &test.common.name;
        let unseen = Vec::from_iter(test.cases.iter().map(call).filter(|it| !public.contains(it)));
        if unseen.is_empty() && test.cases.len() > 2 {
            return Ok(Some(format!("every case of the secret test {name} is public too")));
        }
        let long = unseen.into_iter().filter(|call| call.len() >= MIN_CALL_LENGTH);
        secrets.extend(long.map(|call| (format!("a case of the secret test {name}"), call)));
    }
    let secret = calls.secret_calls();
    let is_secret = |case: &&Case| secret.contains(&(case.instance.function, &case.arguments[..]));
    if let Some(case) = calls.tests.iter().flat_map(|test| &test.spare_cases).find(is_secret) {
        return Ok(Some(format!("the spare case at {} is in a secret test", case.origin.place())));
    }
    Ok(search(&secrets, tree))
}

/// Looks for a file that has just the input of a program's secret case.
fn of_programs(assignment: &Assignment, tree: &Tree) -> Option<String> {
    let secret = assignment.programs.iter().filter(|it| it.common.visibility == Visibility::Secret);
    let public = format!("tests/{}/{}/", assignment.name, Visibility::Public.folder());
    let inputs =
        secret.flat_map(|test| test.cases.iter().map(move |case| (&case.stdin, &test.common.name)));
    let inputs =
        HashMap::<_, _>::from_iter(inputs.filter(|(input, _)| input.len() >= MIN_CALL_LENGTH));
    // A secret test may well repeat a public case.
    let mut files = tree.iter().filter(|(path, _)| {
        !inputs.is_empty() && !path.starts_with("grader/") && !path.starts_with(&public)
    });
    files.find_map(|(path, content)| {
        let test = inputs
            .get(&text::decode(content).map_or_else(|| content.clone(), String::into_bytes))?;
        Some(format!("{path} would give students a case of the secret test {test}"))
    })
}

/// A starter has some of the reference's code on purpose, so only what its own files lack is sought.
fn in_package(assignment: &Assignment, package: &Package, tree: &Tree) -> Result<Option<String>> {
    let starter = &package.starter;
    let given = |path: &str| {
        starter.source(path).map(|it| normalise(&without_comments(&it.text))).unwrap_or_default()
    };
    let mut secrets = Vec::new();
    for (path, content) in package.secret.iter().filter(|(path, _)| tree::is_rust(path)) {
        let code = normalise(&without_comments(&text::decode(content).unwrap_or_default()));
        secrets.extend(
            (!given(path).contains(&code))
                .then(|| (format!("all of secret/{}", starter.name_of(path)), code)),
        );
    }
    let reference =
        package.reference.as_ref().map(|it| it.submission(&package.files)).transpose()?;
    let (mut is_solved, mut leak) = (reference.is_some(), None);
    for (name, file) in reference.iter().flat_map(|it| it.by_name()) {
        let (given, code) =
            (given(&starter.path_of(name)), normalise(&without_comments(&file.text)));
        is_solved &= given == code;
        secrets.extend(
            (!given.contains(&code) && assignment.exercise.given_functions.is_none()).then(|| {
                (
                    format!(
                        "all of {}; if that is meant, list its functions in `given`",
                        file.path.display()
                    ),
                    code,
                )
            }),
        );
        let (outline, path) = (Outline::of(&file.text), starter.path_of(name));
        let mut in_comments = Vec::new();
        for item in outline.items.iter().filter(|it| !outline.words(it).is_test()) {
            let (ItemKind::Function { head, body }, [name]) = (&item.kind, &item.names[..]) else {
                continue;
            };
            let [head, body] =
                [head, body].map(|it| normalise(&without_comments(&file.text[it.clone()])));
            let inside = body.get(1..body.len() - 1).unwrap_or_default().to_owned();
            if given.contains(&inside)
                || assignment.exercise.given_functions.iter().flatten().any(|it| it == name)
            {
                continue;
            }
            let what = format!("the reference's `{name}`; if that is meant, list it in `given`");
            // A test may have a short body by chance, but a comment beside its stub hardly does.
            secrets
                .extend((body.len() >= 3 * MIN_BODY_LENGTH).then(|| (what.clone(), body.clone())));
            in_comments
                .push((what, if inside.len() < MIN_BODY_LENGTH { head + &body } else { inside }));
        }
        let own = starter.files.get(&path).map(|content| (name.clone(), content.clone()));
        leak = leak.or_else(|| search(&in_comments, &Tree::from_iter(own)));
    }
    Ok(if is_solved {
        Some("the starter's files are the reference's".into())
    } else {
        search(&secrets, tree).or(leak)
    })
}

fn search(secrets: &[(String, String)], tree: &Tree) -> Option<String> {
    // The grader's own source is the same for every course, so it needs no search.
    let is_courses = |path: &str| !path.starts_with("grader/") && path != "Cargo.lock";
    for (path, content) in tree.iter().filter(|(path, _)| is_courses(path)) {
        let text = text::decode(content).unwrap_or_default();
        let lines = text.lines().map(|line| line.trim_start().trim_start_matches(['/', '!', '#']));
        let uncommented = without_comments(&Vec::from_iter(lines).join("\n"));
        let forms = [&text, &without_comments(&text), &uncommented].map(|form| normalise(form));
        let is_leaked =
            |secret: &str| secret.len() > 10 && forms.iter().any(|it| it.contains(secret));
        if let Some((what, _)) = secrets.iter().find(|(_, secret)| is_leaked(secret)) {
            return Some(format!("{path} would give students {what}"));
        }
    }
    None
}
