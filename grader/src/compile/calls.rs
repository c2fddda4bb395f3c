//! Which code each required function can reach, read from the unoptimised LLVM IR.
//! There generics and traits are resolved, so a method that is called only by
//! `format!`, `==` or a drop counts, and one that is never called doesn't.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::repair::MARKER;
use super::shim::{self, Shim};

/// Part of the symbol of `std::io::stdin`, in both ways of mangling names.
const STDIN: &str = "2io5stdio5stdin";

/// What comes before the contents of a byte string.
const DATA: &str = " x i8] c\"";

/// A function or closure in the submission or the shim. All its instances are one site.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub is_wrapper: bool,
    pub line: usize,
    pub name: String,
}

#[derive(Default)]
struct Symbol {
    site: Option<Site>,
    mentions: Vec<usize>,
    is_stdin: bool,
    /// Its text, if it is the marker of a stub.
    marker: Option<String>,
}

pub struct Calls {
    symbols: Vec<Symbol>,
    /// For each required function, the instances of its wrapper.
    wrappers: BTreeMap<usize, Vec<usize>>,
    /// The required function that each site is.
    required: BTreeMap<Site, usize>,
}

impl Calls {
    pub fn read<'a>(ir: &'a str, shim: &Shim) -> Self {
        let (code, metadata) = ir.split_once("\n!0 = ").unwrap_or((ir, ""));
        let sites = sites(metadata);
        let (mut symbols, mut numbers) = (Vec::<Symbol>::new(), HashMap::new());
        let mut number_of = |name: &'a str, symbols: &mut Vec<Symbol>| {
            *numbers.entry(name).or_insert_with(|| {
                symbols.push(Symbol { is_stdin: name.contains(STDIN), ..Symbol::default() });
                symbols.len() - 1
            })
        };
        let (mut current, mut path) = (None, "");
        for line in code.lines() {
            if let Some(comment) =
                line.strip_prefix("; ").filter(|it| !it.starts_with("Function Attrs"))
            {
                path = comment;
            }
            if line.starts_with(';') || !line.contains('@') {
                continue;
            }
            let mut names = symbol_names(line).into_iter();
            if !line.starts_with(' ') {
                current = names.next().map(|name| number_of(name, &mut symbols));
                if let Some((current, (_, data))) = current.zip(line.split_once(DATA)) {
                    let text = data.split('"').next().filter(|text| text.starts_with(MARKER));
                    symbols[current].marker = text.map(str::to_owned);
                }
                if let Some(current) = current.filter(|_| line.starts_with("define")) {
                    symbols[current].site = match line.rsplit_once(" !dbg ") {
                        Some((_, debug)) => {
                            debug.split(' ').next().and_then(|id| sites.get(id)).cloned()
                        }
                        None if sites.is_empty() => site_by_path(std::mem::take(&mut path), shim),
                        None => None,
                    };
                }
            }
            let mentions: Vec<_> = names.map(|name| number_of(name, &mut symbols)).collect();
            if let Some(current) = current {
                symbols[current].mentions.extend(mentions);
            }
        }

        let (mut wrappers, mut required) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (number, symbol) in symbols.iter().enumerate() {
            if let Some(function) = symbol
                .site
                .as_ref()
                .filter(|site| site.is_wrapper)
                .and_then(|site| shim.function_at(site.line))
            {
                wrappers.entry(function).or_default().push(number);
                required.extend(
                    symbol
                        .mentions
                        .iter()
                        .filter_map(|&callee| Some((symbols[callee].site.clone()?, function))),
                );
            }
        }
        Self { symbols, wrappers, required }
    }

    /// False if the function has no wrapper, or the IR wasn't understood.
    pub fn knows(&self, function: usize) -> bool {
        self.wrappers.contains_key(&function)
    }

    /// All that `function` can reach.
    fn reached_by(&self, function: usize) -> BTreeSet<&Site> {
        self.walk(function, |_| true)
    }

    /// What it can reach that isn't another required function's to answer for.
    pub fn owned_by(&self, function: usize) -> BTreeSet<&Site> {
        let mut others = BTreeSet::new();
        for other in self.required_by(function) {
            others.extend(self.reached_by(other));
        }
        let mut owned = self.walk(function, |site| {
            self.required.get(site).is_none_or(|&it| it == function)
                || self.is_called_by_wrapper(site, function)
        });
        // Such as its own `PartialEq`, which only a required generic function calls for it.
        owned.extend(self.reached_by(function).difference(&others));
        owned
    }

    /// The other required functions that it calls itself, or through its helpers.
    pub fn called_by(&self, function: usize) -> BTreeSet<usize> {
        let mut called = BTreeSet::new();
        self.walk(function, |site| match self.required.get(site) {
            Some(&other) if !self.is_called_by_wrapper(site, function) => {
                called.insert(other);
                false
            }
            _ => true,
        });
        called
    }

    /// The other required functions that it can reach.
    fn required_by(&self, function: usize) -> BTreeSet<usize> {
        let reached = self.reached_by(function).into_iter();
        reached
            .filter_map(|site| self.required.get(site).copied())
            .filter(|&other| other != function)
            .collect()
    }

    /// Two required functions can be one, by `pub use`.
    fn is_called_by_wrapper(&self, site: &Site, function: usize) -> bool {
        let wrappers = self.wrappers.get(&function).into_iter().flatten();
        wrappers
            .flat_map(|&wrapper| &self.symbols[wrapper].mentions)
            .any(|&callee| self.symbols[callee].site.as_ref() == Some(site))
    }

    /// The markers of the stubs that `function` can reach.
    pub fn stubs_reached_by(&self, function: usize) -> BTreeSet<&str> {
        let symbols = self.symbols_from(function, |_| true).into_iter();
        symbols.filter_map(|symbol| symbol.marker.as_deref()).collect()
    }

    /// Whether `function` can reach `std::io::stdin`.
    pub fn reads_input(&self, function: usize) -> bool {
        self.symbols_from(function, |_| true).iter().any(|symbol| symbol.is_stdin)
    }

    fn walk(&self, function: usize, enter: impl FnMut(&Site) -> bool) -> BTreeSet<&Site> {
        self.symbols_from(function, enter).into_iter().flat_map(|symbol| &symbol.site).collect()
    }

    fn symbols_from(&self, function: usize, mut enter: impl FnMut(&Site) -> bool) -> Vec<&Symbol> {
        let mut pending = self.wrappers.get(&function).cloned().unwrap_or_default();
        let (mut seen, mut reached) = (vec![false; self.symbols.len()], Vec::new());
        while let Some(number) = pending.pop() {
            let symbol = &self.symbols[number];
            if !std::mem::replace(&mut seen[number], true)
                && symbol.site.as_ref().is_none_or(&mut enter)
            {
                reached.push(symbol);
                pending.extend(&symbol.mentions);
            }
        }
        reached
    }
}

/// An IR file with only the start of each byte string, since one can take hundreds of megabytes.
pub fn read_without_data(path: &Path) -> io::Result<Vec<u8>> {
    const KEPT_BYTES: u64 = 32;
    let (mut file, mut ir) = (BufReader::with_capacity(1 << 16, File::open(path)?), Vec::new());
    while file.read_until(b'"', &mut ir)? > 0 {
        if ir.ends_with(DATA.as_bytes()) {
            file.by_ref().take(KEPT_BYTES).read_until(b'"', &mut ir)?;
            if !ir.ends_with(b"\"") {
                file.skip_until(b'"')?;
                ir.push(b'"');
            }
        }
    }
    Ok(ir)
}

/// The `@names` on a line, without those that are only the text of a string.
fn symbol_names(line: &str) -> Vec<&str> {
    let (mut names, mut rest) = (Vec::new(), line);
    loop {
        let Some((before, after)) = rest.split_once('@') else { return names };
        // LLVM writes a quote inside a string as `\22`.
        if let Some((_, inside)) = before.split_once('"').and_then(|_| rest.split_once('"')) {
            rest = inside.split_once('"').map_or("", |(_, after)| after);
            continue;
        }
        let (name, after) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"'),
            None => after.split_once(['(', ' ', ',', ')']),
        }
        .unwrap_or((after, ""));
        names.push(name);
        rest = after;
    }
}

/// Without line tables, from the comment above a function. That is enough to tell which
/// required functions call each other, but not where anything is.
fn site_by_path(path: &str, shim: &Shim) -> Option<Site> {
    let (module, rest) = path.strip_prefix("quick::")?.split_once("::")?;
    let name = rest.split("::<").next()?.to_owned();
    match module {
        shim::MODULE => Some(Site { is_wrapper: true, line: shim.line_of(&name)?, name }),
        _ => shim.is_submission(module).then_some(Site { is_wrapper: false, line: 0, name }),
    }
}

/// By the id of their debug information, such as `!12`.
fn sites(metadata: &str) -> HashMap<&str, Site> {
    fn field<'a>(line: &'a str, key: &str, end: char) -> Option<&'a str> {
        line.split_once(key)?.1.split(end).next()
    }
    let (mut files, mut functions) = (HashMap::new(), Vec::new());
    for (id, node) in metadata.lines().filter_map(|line| line.split_once(' ')) {
        if let Some(file) = node.strip_prefix("= !DIFile(filename: \"") {
            files.extend(
                [shim::FILE, shim::SUBMISSION]
                    .into_iter()
                    .find(|name| file.starts_with(name))
                    .map(|name| (id, name)),
            );
        } else if let Some(function) = node.strip_prefix("= distinct !DISubprogram(name: \"") {
            functions.push((id, function));
        }
    }
    let site = |function: &str| {
        // The linkage name in between is long, and slow to search in a debug build.
        let numbers = function.rsplit('"').next()?;
        let file = files.get(field(numbers, "file: ", ',')?)?;
        let name = unescape(function.split(['<', '"']).next()?);
        Some(Site {
            is_wrapper: *file == shim::FILE,
            line: field(numbers, "line: ", ',')?.parse().ok()?,
            name,
        })
    };
    functions.into_iter().filter_map(|(id, function)| Some((id, site(function)?))).collect()
}

/// LLVM writes each byte outside ASCII as `\C3`.
fn unescape(name: &str) -> String {
    let mut parts = name.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).ok());
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
