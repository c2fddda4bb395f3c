//! A model answer as a syntax tree, and edits to its text that leave the rest as it was written.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_lexer::TokenKind;
use syn::spanned::Spanned;
use syn::{Item, UseTree};

use crate::assignment::AssignmentFile;
use crate::model::error::{Problem, Result};
use crate::model::submission::SourceFile;
use crate::model::tokens;

pub struct Model {
    pub source: Arc<AssignmentFile>,
    pub items: Vec<Item>,
}

impl Model {
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        // Refuses what nests too deep for the parser.
        SourceFile::new(path.to_owned(), text.to_owned())?;
        let source = Arc::new(AssignmentFile::of(path, text));
        let file = syn::parse_file(text).map_err(|error| {
            source.mistake(Problem::new(
                error.span().byte_range(),
                format!("this doesn't compile: {error}"),
            ))
        })?;
        Ok(Self { source, items: file.items })
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    pub fn written(&self, part: &impl Spanned) -> &str {
        &self.text()[part.span().byte_range()]
    }

    /// With the comment right above it, and the end of its line.
    pub fn extent(&self, part: &impl Spanned) -> Range<usize> {
        let (text, Range { start, end }) = (self.text(), part.span().byte_range());
        let mut above = text[..start].trim_end_matches([' ', '\t']);
        while let Some(line) = above.strip_suffix('\n').and_then(|lines| lines.rsplit('\n').next())
            && line.trim_start().starts_with("//")
            && !line.trim_start().starts_with("//!")
        {
            above = &above[..above.len() - line.len() - 1];
        }
        let rest = text[end..].split_inclusive('\n').next().unwrap_or_default();
        let is_spare = rest.trim().is_empty() || rest.trim_start().starts_with("//");
        above.len()..end + if is_spare { rest.len() } else { 0 }
    }

    pub fn public_functions(&self) -> impl Iterator<Item = &syn::ItemFn> {
        self.items.iter().filter(|item| !is_test(item)).filter_map(|item| match item {
            Item::Fn(function) if matches!(function.vis, syn::Visibility::Public(_)) => {
                Some(function)
            }
            _ => None,
        })
    }

    /// Each `impl`, with the name of its type.
    pub fn impls(&self) -> impl Iterator<Item = (String, &syn::ItemImpl)> {
        self.items.iter().filter(|item| !is_test(item)).filter_map(|item| match item {
            Item::Impl(block) => Some((implementor(block)?, block)),
            _ => None,
        })
    }

    /// Outside its imports.
    pub fn names_in_code(&self) -> BTreeSet<String> {
        let code = self.items.iter().filter(|item| !matches!(item, Item::Use(_)));
        code.flat_map(|item| names_in(self.written(item))).collect()
    }

    /// Edits that leave only the imports whose names are `wanted`.
    pub fn import_edits(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<Edit> {
        let edit = |item: &Item| {
            let Item::Use(import) = item else { return None };
            let kept = pruned(&import.tree, "", wanted);
            if matches!(import.vis, syn::Visibility::Public(_))
                || kept == pruned(&import.tree, "", &|_| true)
            {
                return None;
            }
            Some(kept.map_or((self.extent(item), String::new()), |tree| {
                (import.tree.span().byte_range(), tree)
            }))
        };
        self.items.iter().filter_map(edit).collect()
    }
}

pub type Edit = (Range<usize>, String);

/// No two of `edits` overlap.
pub fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    let mut text = text.to_owned();
    edits.sort_by_key(|(span, _)| std::cmp::Reverse((span.start, span.end)));
    edits.into_iter().for_each(|(span, new)| text.replace_range(span, &new));
    text
}

/// Without the gaps that taking items out leaves.
pub fn closed_up(text: &str) -> String {
    let mut text = text.trim().to_owned() + "\n";
    for (gap, closed) in [("\n\n\n", "\n\n"), ("\n\n}", "\n}"), ("{\n\n", "{\n")] {
        while text.contains(gap) {
            text = text.replace(gap, closed);
        }
    }
    text
}

/// `tree` with only the names that are `wanted`. `parent` is what `self` means.
pub fn pruned(tree: &UseTree, parent: &str, wanted: &dyn Fn(&str) -> bool) -> Option<String> {
    match tree {
        UseTree::Path(path) => Some(format!(
            "{}::{}",
            path.ident,
            pruned(&path.tree, &path.ident.to_string(), wanted)?
        )),
        UseTree::Name(it) if it.ident == "self" => wanted(parent).then(|| "self".into()),
        UseTree::Name(it) => Some(it.ident.to_string()).filter(|name| wanted(name)),
        UseTree::Rename(it) => {
            wanted(&it.rename.to_string()).then(|| format!("{} as {}", it.ident, it.rename))
        }
        UseTree::Glob(_) => Some("*".into()),
        UseTree::Group(group) => match &Vec::from_iter(
            group.items.iter().filter_map(|tree| pruned(tree, parent, wanted)),
        )[..]
        {
            [] => None,
            [only] if only != "self" => Some(only.clone()),
            several => Some(format!("{{{}}}", several.join(", "))),
        },
    }
}

/// The names in code, outside its comments.
pub fn names_in(code: &str) -> BTreeSet<String> {
    tokens::from(code, 0)
        .filter(|token| token.kind == TokenKind::Ident)
        .map(|token| code[token.span()].to_owned())
        .collect()
}

pub fn implementor(block: &syn::ItemImpl) -> Option<String> {
    let syn::Type::Path(ty) = &*block.self_ty else { return None };
    Some(ty.path.segments.last()?.ident.to_string())
}

pub fn trait_of(block: &syn::ItemImpl) -> Option<String> {
    Some(block.trait_.as_ref()?.0.segments.last()?.ident.to_string())
}

pub fn methods(block: &syn::ItemImpl) -> impl Iterator<Item = &syn::ImplItemFn> {
    block
        .items
        .iter()
        .filter_map(|item| if let syn::ImplItem::Fn(method) = item { Some(method) } else { None })
}

/// Its name, and whether it is `pub`.
pub fn definition(item: &Item) -> Option<(String, bool)> {
    let (name, visibility) = match item {
        Item::Const(it) => (&it.ident, &it.vis),
        Item::Enum(it) => (&it.ident, &it.vis),
        Item::Fn(it) => (&it.sig.ident, &it.vis),
        Item::Macro(it) => (it.ident.as_ref()?, &syn::Visibility::Inherited),
        Item::Mod(it) => (&it.ident, &it.vis),
        Item::Static(it) => (&it.ident, &it.vis),
        Item::Struct(it) => (&it.ident, &it.vis),
        Item::Trait(it) => (&it.ident, &it.vis),
        Item::Type(it) => (&it.ident, &it.vis),
        _ => return None,
    };
    Some((name.to_string(), matches!(visibility, syn::Visibility::Public(_))))
}

pub fn is_test(item: &Item) -> bool {
    let attributes = match item {
        Item::Fn(it) => &it.attrs,
        Item::Impl(it) => &it.attrs,
        Item::Mod(it) => &it.attrs,
        Item::Use(it) => &it.attrs,
        _ => return false,
    };
    attributes.iter().any(|it| match &it.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        other => other.path().is_ident("test"),
    })
}
