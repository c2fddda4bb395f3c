//! Writes the grader's cases as `#[test]`s, for cargo to run. The crate is as quick to build as
//! possible: it has one target, is incremental, and has no debug information.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use crate::puzzle::{Case, Puzzle, Test};
use crate::timing::{Contender, time};

const MANIFEST: &str =
    "[package]\nname = 'peer'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false\n";

pub struct Peer<'a> {
    puzzle: &'a Puzzle,
    name: &'a str,
}

impl<'a> Peer<'a> {
    pub fn new(puzzle: &'a Puzzle, name: &'a str, tests: &[Test]) -> Self {
        let signatures: Vec<syn::Signature> =
            puzzle.functions.iter().map(|text| syn::parse_str(text).unwrap()).collect();
        let mut text = String::from(
            "use crate::puzzle::*;\nfn sorted<T: Ord>(mut list: Vec<T>) -> Vec<T> { list.sort(); list }\n",
        );
        // One function for all cases compiles sooner than an `assert_eq!` for each.
        text += "fn check<T: PartialEq + std::fmt::Debug>(actual: T, expected: T) { assert_eq!(actual, expected) }\n";
        for (number, test) in tests.iter().enumerate() {
            let is_unordered = test.compare.as_deref() == Some("unordered");
            let body: String =
                test.cases.iter().map(|case| assertion(case, &signatures, is_unordered)).collect();
            text += &format!("#[test]\nfn test_{number}() {{\n{body}}}\n");
        }
        puzzle.write(&format!("{name}/Cargo.toml"), MANIFEST);
        puzzle.write(
            &format!("{name}/src/lib.rs"),
            "#![allow(warnings)]\npub mod puzzle;\n#[cfg(test)]\nmod tests;\n",
        );
        puzzle.write(&format!("{name}/src/tests.rs"), &text);
        Self { puzzle, name }
    }

    pub fn contender(&self, arguments: &'a [&str]) -> Contender<'a> {
        let Self { puzzle, name } = *self;
        Box::new(move || {
            puzzle.write(&format!("{name}/src/puzzle.rs"), &puzzle.edited());
            time(puzzle.command("cargo").current_dir(puzzle.path(name)).args(arguments), 0)
        })
    }
}

fn assertion(case: &Case, signatures: &[syn::Signature], is_unordered: bool) -> String {
    let call: syn::ExprCall = syn::parse_str(&case.call).unwrap();
    let mut function = call.func.to_token_stream().to_string();
    let signature =
        signatures.iter().find(|it| it.ident == function.split(' ').next().unwrap()).unwrap();
    // The compiler can't infer a type from empty lists, so such a call has to name the type.
    let has_element = call.args.iter().zip(&signature.inputs).any(|(literal, parameter)| {
        let [literal, parameter] =
            [literal.to_token_stream(), parameter.to_token_stream()].map(|it| it.to_string());
        parameter.contains('T') && literal.contains(|c: char| c.is_alphanumeric() || c == '"')
    });
    if !signature.generics.params.is_empty() && !function.contains('<') && !has_element {
        function += if case.call.contains("[[") && signature.ident != "concat_lists" {
            "::<Vec<i32>>"
        } else {
            "::<i32>"
        };
    }
    let argument = |(literal, parameter): (&syn::Expr, &syn::FnArg)| {
        let is_borrowed =
            matches!(parameter, syn::FnArg::Typed(it) if matches!(*it.ty, syn::Type::Reference(_)));
        format!("{}{}", if is_borrowed { "&" } else { "" }, owned(literal.to_token_stream()))
    };
    let arguments: Vec<String> = call.args.iter().zip(&signature.inputs).map(argument).collect();
    let (order, expected) =
        (if is_unordered { "sorted" } else { "" }, owned(case.expect.parse().unwrap()));
    format!("check({order}({function}({})), {order}({expected}));\n", arguments.join(", "))
}

/// Rewrites `literal` so that its lists are `Vec`s and its texts are `String`s.
fn owned(literal: TokenStream) -> TokenStream {
    let convert = |token: TokenTree| match token {
        TokenTree::Group(group) => {
            let inside = owned(group.stream());
            if group.delimiter() == Delimiter::Bracket {
                quote!(vec![#inside])
            } else {
                quote!((#inside))
            }
        }
        TokenTree::Literal(text) if text.to_string().starts_with('"') => {
            quote!(String::from(#text))
        }
        other => other.into(),
    };
    literal.into_iter().map(convert).collect()
}
