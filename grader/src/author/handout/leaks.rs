//! Looks for answers and secret cases in what is about to be handed out. They get
//! there by ordinary slips: a template that was solved to try it, a file copied or linked.

use std::collections::HashSet;

use quote::ToTokens;

use crate::assignment::{Assignment, CallTest};
use crate::author::own_source::Tree;
use crate::model::error::Result;
use crate::model::submission::MAX_FILE_BYTES;
use crate::model::test::Visibility;
use crate::model::text;
use crate::os::files;

/// Anything shorter might be written twice by chance.
const SHORTEST_BODY: usize = 24;
const SHORTEST_CALL: usize = 40;

/// Without what layout and notation change.
fn squeeze(text: &str) -> String {
    text.replace("vec!", "").replace(|c: char| c.is_whitespace() || "&,\\".contains(c), "")
}

fn without_comments(source: &str) -> String {
    crate::model::tokens::from(source, 0).map(|token| &source[token.span()]).collect()
}

/// The reference's functions and methods, but for those that are given to students.
fn answers<'a>(
    assignment: &Assignment,
    items: impl Iterator<Item = &'a syn::Item>,
) -> Vec<(&'a syn::Signature, &'a syn::Block)> {
    let required = assignment.calls.required_names();
    // Where the manifest doesn't list what is given, what no test calls is taken to be.
    let is_listed = assignment.exercise.given_functions.is_some();
    let mut functions = Vec::new();
    for item in items {
        match item {
            syn::Item::Fn(it)
                if is_listed
                    || matches!(it.vis, syn::Visibility::Inherited)
                    || required.iter().any(|name| it.sig.ident == name) =>
            {
                functions.push((&it.sig, &*it.block))
            }
            syn::Item::Impl(block) if is_listed || assignment.calls.driver.is_some() => {
                for item in &block.items {
                    if let syn::ImplItem::Fn(it) = item {
                        functions.push((&it.sig, &it.block));
                    }
                }
            }
            _ => {}
        }
    }
    functions.retain(|(signature, _)| {
        !assignment.exercise.given_functions.iter().flatten().any(|name| signature.ident == name)
    });
    functions
}

/// The first, if there is one.
pub fn find(assignment: &Assignment, tree: &Tree) -> Result<Option<String>> {
    let mut secrets: Vec<(String, String)> = Vec::new();
    for path in assignment.private_files() {
        secrets.push((
            format!("all of {}", path.display()),
            squeeze(&files::read_text(&path, crate::model::units::Bytes::mib(16))?),
        ));
    }
    if let Some(reference) = assignment.exercise.reference.as_ref().filter(|path| path.exists()) {
        let file = syn::parse_file(&files::read_text(reference, MAX_FILE_BYTES)?);
        for (signature, body) in answers(assignment, file.iter().flat_map(|file| &file.items)) {
            // With its signature, even a short body is no chance.
            let (head, body) =
                (signature.to_token_stream().to_string(), body.to_token_stream().to_string());
            let sought = if squeeze(&body).len() < SHORTEST_BODY { head + &body } else { body };
            secrets.push((
                format!(
                    "the reference's `{}`; if that is meant, list it in `given`",
                    signature.ident
                ),
                squeeze(&sought),
            ));
        }
    }
    let calls = |visibility| {
        let tests =
            assignment.calls.tests.iter().filter(move |test| test.common.visibility == visibility);
        tests.flat_map(|test| {
            test.cases.iter().map(move |case| (test, squeeze(&assignment.calls.call_text(case))))
        })
    };
    let public: HashSet<_> = calls(Visibility::Public).map(|(_, call)| call).collect();
    let is_public = |test: &&CallTest| {
        test.cases.len() > 2
            && test
                .cases
                .iter()
                .all(|case| public.contains(&squeeze(&assignment.calls.call_text(case))))
    };
    if let Some(test) = assignment
        .calls
        .tests
        .iter()
        .filter(|test| test.common.visibility == Visibility::Secret)
        .find(is_public)
    {
        return Ok(Some(format!(
            "every case of the secret test {} is public too",
            test.common.name
        )));
    }
    let secret = assignment.calls.secret_calls();
    let mut spare = assignment.calls.tests.iter().flat_map(|test| &test.spare_cases);
    if let Some(case) =
        spare.find(|case| secret.contains(&(case.instance.function, &case.arguments[..])))
    {
        return Ok(Some(format!("the spare case at {} is in a secret test", case.origin.place())));
    }
    let own = calls(Visibility::Secret)
        .filter(|(_, call)| call.len() >= SHORTEST_CALL && !public.contains(call));
    secrets.extend(
        own.map(|(test, call)| (format!("a case of the secret test {}", test.common.name), call)),
    );

    // The grader's own source is the same for every course.
    for (path, content) in
        tree.iter().filter(|(path, _)| !path.starts_with("grader/") && *path != "Cargo.lock")
    {
        let text = text::decode(content).unwrap_or_default();
        let uncommented: Vec<_> = text
            .lines()
            .map(|line| line.trim_start().trim_start_matches(['/', '!', '#']))
            .collect();
        let forms = [
            squeeze(&text),
            squeeze(&without_comments(&text)),
            squeeze(&without_comments(&uncommented.join("\n"))),
        ];
        if let Some((what, _)) = secrets
            .iter()
            .find(|(_, secret)| secret.len() > 10 && forms.iter().any(|form| form.contains(secret)))
        {
            return Ok(Some(format!("{path} would give students {what}")));
        }
    }
    Ok(None)
}
