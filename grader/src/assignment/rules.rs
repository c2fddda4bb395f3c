//! Reads the manifest's `[rules]`, which say what a submission may use.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    #[serde(default, rename = "unsafe")]
    pub allow_unsafe: bool,
    #[serde(default, rename = "stdout")]
    pub allow_stdout: bool,
    /// Without this list, all of `std` is allowed.
    allow: Option<Vec<Pattern>>,
    #[serde(default)]
    deny: Vec<Pattern>,
    /// The author's advice on what to use in place of something forbidden.
    #[serde(default)]
    instead: BTreeMap<Pattern, String>,
}

/// Consecutive segments of a path, such as `Vec::push`, `Option` or `std::cmp`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Vec<String>);

/// The key of `[rules]` under which a pattern is written.
#[derive(Clone, Copy, PartialEq)]
#[cfg(feature = "staff")]
pub enum RuleKey {
    Allow,
    Deny,
    Instead,
}

/// The paths that operators, `for`, `?`, ranges, closures, `derive` and format strings expand to.
/// They needn't be listed in `allow`.
const LANGUAGE: &[&[&str]] = &[
    &["std", "ops"],
    &["std", "intrinsics"],
    &["std", "panicking"],
    &["std", "rt"],
    &["std", "fmt"],
    &["Clone"],
    &["Default"],
    &["Hash"],
    &["PartialEq"],
    &["PartialOrd"],
    &["Ord", "cmp"],
    &["IntoIterator"],
    &["Iterator", "next"],
];

impl Rules {
    pub fn none() -> Self {
        Self {
            allow_unsafe: true,
            allow_stdout: true,
            allow: None,
            deny: Vec::new(),
            instead: BTreeMap::new(),
        }
    }

    pub fn allowing_unsafe(self, allow_unsafe: bool) -> Self {
        Self { allow_unsafe, ..self }
    }

    #[cfg(feature = "staff")]
    pub fn patterns(&self) -> Vec<(RuleKey, &Pattern)> {
        let allow = self.allow.iter().flatten().map(|pattern| (RuleKey::Allow, pattern));
        let deny = self.deny.iter().map(|pattern| (RuleKey::Deny, pattern));
        allow.chain(deny).chain(self.instead.keys().map(|it| (RuleKey::Instead, it))).collect()
    }

    pub fn restrict_std(&self) -> bool {
        self.allow.is_some() || !self.deny.is_empty()
    }

    /// Whether the function of `std` at `path` may be called.
    pub fn allows(&self, path: &[String]) -> bool {
        let matches = |pattern: &Pattern| contains(path, &pattern.0);
        let is_listed = self.allow.as_ref().is_none_or(|allow| allow.iter().any(matches));
        !self.denies(path) && (is_listed || LANGUAGE.iter().any(|pattern| contains(path, pattern)))
    }

    /// Whether a trait's method is allowed for this type alone, as in `Range::step_by`.
    pub fn allows_for(&self, ty: &str, method: &str) -> bool {
        self.allow.iter().flatten().any(|pattern| pattern.0 == [ty, method])
    }

    /// Whether the function or type at `path` is forbidden by name.
    pub fn denies(&self, path: &[String]) -> bool {
        self.deny.iter().any(|pattern| contains(path, &pattern.0))
    }

    /// Returns the author's advice for `path`, from the longest pattern that matches.
    pub fn instead_of(&self, path: &[String]) -> Option<&str> {
        let fitting = self.instead.iter().filter(|(pattern, _)| contains(path, &pattern.0));
        fitting
            .max_by_key(|(pattern, _)| (pattern.0.len(), pattern.0 != ["std"]))
            .map(|(_, advice)| advice.as_str())
    }
}

fn contains<T>(path: &[String], segments: &[T]) -> bool
where
    String: PartialEq<T>,
{
    path.windows(segments.len()).any(|window| window == segments)
}

#[cfg(feature = "staff")]
impl Pattern {
    /// A pattern always has at least one segment.
    pub fn segments(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join("::"))
    }
}

#[cfg(feature = "staff")]
impl fmt::Display for RuleKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Allow => "allow",
            Self::Deny => "deny",
            Self::Instead => "instead",
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut segments: Vec<_> = text.split("::").map(str::to_owned).collect();
        let is_name = |segment: &String| {
            !segment.is_empty() && segment.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        if !segments.iter().all(is_name) {
            return Err(
                r#"expected part of a path in std, such as "Vec::push", "Option" or "std::cmp""#,
            );
        }
        if ["core", "alloc"].contains(&segments[0].as_str()) {
            segments[0] = "std".into();
        }
        Ok(Self(segments))
    }
}
