//! Tells whether the secret files change a public test.

use std::collections::BTreeSet;

use super::stage::Stage;
use crate::compile::items::ItemKind;
use crate::compile::package::Author;
use crate::kinds::given::outline::Outline;
use crate::model::position::Position;
use crate::model::tree;

/// The staff's code of one unit.
pub struct StaffCode<'a> {
    files: Vec<(&'a str, Outline<'a>)>,
    data: Vec<(&'a str, &'a [u8])>,
}

impl<'a> StaffCode<'a> {
    pub fn of(stage: &'a Stage, unit: usize) -> Self {
        let inputs = || stage.built(unit).into_iter().flat_map(|it| &it.inputs.files);
        let staffs =
            inputs().filter_map(|path| Some((path.as_str(), stage.sources.code.get(path)?)));
        let staffs = staffs.filter(|(_, source)| source.author == Author::Staff);
        Self {
            files: staffs.map(|(path, source)| (path, Outline::of(&source.text))).collect(),
            data: inputs()
                .filter_map(|path| Some((tree::file_name(path), *stage.sources.data.get(path)?)))
                .collect(),
        }
    }

    /// Returns the code of the test at `line` of the file at `path`, and all that it names: helpers,
    /// constants and included files. Layout and comments are left out.
    pub fn of_test(&self, path: &str, line: usize) -> BTreeSet<Vec<u8>> {
        let own = self.files.iter().filter(|(it, _)| *it == path).filter_map(|(_, outline)| {
            let offset =
                Position { line, column: usize::MAX }.offset(outline.text).saturating_sub(1);
            let start = Position { line, column: 1 }.offset(outline.text);
            Some((
                outline,
                outline.items.iter().rfind(|it| {
                    it.first.start <= offset && start < it.span.end && !it.first.is_empty()
                })?,
            ))
        });
        let (mut pending, mut code) = (Vec::from_iter(own), BTreeSet::new());
        while let Some((outline, item)) = pending.pop() {
            let words = outline.words(item);
            let all = words.attributes.concat().into_iter().chain(words.rest.iter().copied());
            if !code.insert(Vec::from_iter(all).join(" ").into_bytes()) {
                continue;
            }
            let is_named = |name: &str| {
                words.rest.iter().any(|word| word.trim_end_matches('"').ends_with(name))
            };
            code.extend(
                self.data
                    .iter()
                    .filter(|(name, _)| is_named(name))
                    .map(|(_, content)| content.to_vec()),
            );
            for (_, outline) in &self.files {
                let helpers = outline.items.iter().filter(|it| {
                    matches!(it.kind, ItemKind::Function { .. } | ItemKind::Other)
                        && it.names.iter().any(|name| words.rest.contains(&name.as_str()))
                        && outline.words(it).module().is_none()
                        && !outline.words(it).is_test()
                });
                pending.extend(helpers.map(|it| (outline, it)));
            }
        }
        code
    }
}
