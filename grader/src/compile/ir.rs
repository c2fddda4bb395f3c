//! Reads the symbols of a library's unoptimised LLVM IR, and which of them mention which.
//!
//! In the IR, generics and traits are resolved. So a method that only `format!`, `==` or a drop
//! calls is mentioned, and a method that is never called isn't.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::dir::BuildDir;
use super::names::{self, MARKER};
use super::target::IR;
use crate::model::error::{Blame, Result};
use crate::os::paths;
use crate::runtime::panic_text;

/// The symbol of `std::io::stdin` contains this, in both of Rust's ways of mangling names.
const STDIN: &str = "2io5stdio5stdin";

/// In the IR, this comes just before the contents of a byte string.
const DATA: &str = " x i8] c\"";

/// A function or closure in the submission or the shim. A generic function is only one site.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub is_wrapper: bool,
    pub line: usize,
    pub name: String,
}

#[derive(Default)]
pub struct Symbol {
    pub site: Option<Site>,
    /// These are the indices of the symbols that this symbol's code names.
    pub mentions: Vec<usize>,
    pub is_stdin: bool,
    /// Whether the symbol is the message of a `todo!()` or an `unimplemented!()`.
    pub is_todo: bool,
    /// If the symbol is the marker string that repair puts in a stub, this is the marker's text.
    pub marker: Option<String>,
}

/// Whether the compiler has left IR in `dir`. A build that came from the cache has none.
pub fn exists(dir: &BuildDir) -> bool {
    paths::list(dir.top(), "ll").is_ok_and(|files| !files.is_empty())
}

/// Reads the IR in `dir` as one module, without the contents of its byte strings.
pub fn read(dir: &BuildDir) -> Result<String> {
    let read = |path: &Path| -> Result<String> {
        let bytes = read_without_data(path).or_machine("can't read the compiler's IR")?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    if dir.path(IR).exists() {
        return read(&dir.path(IR));
    }
    let mut whole = String::new();
    for (number, path) in paths::list(dir.top(), "ll")?.iter().enumerate() {
        // An incremental build has many parts, and each numbers its own metadata and vtables.
        let part = read(path)?;
        let code = part.split("\n!0 = ").next().unwrap_or_default();
        whole += &code.replace("@vtable.", &format!("@vtable.{number}."));
    }
    Ok(whole)
}

/// Lists the symbols of `ir`. If it has no line tables, `site_by_path` finds each function's name
/// and source line from its path.
pub fn symbols<'a>(ir: &'a str, site_by_path: impl Fn(&str) -> Option<Site>) -> Vec<Symbol> {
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
                let text = data.split('"').next().unwrap_or_default();
                symbols[current].marker = text.starts_with(MARKER).then(|| text.to_owned());
                symbols[current].is_todo = is_todo(text);
            }
            if let Some(current) = current.filter(|_| line.starts_with("define")) {
                symbols[current].site = match line.rsplit_once(" !dbg ") {
                    Some((_, debug)) => {
                        debug.split(' ').next().and_then(|id| sites.get(id)).cloned()
                    }
                    None if sites.is_empty() => site_by_path(std::mem::take(&mut path)),
                    None => None,
                };
            }
        }
        let mentions: Vec<_> = names.map(|name| number_of(name, &mut symbols)).collect();
        if let Some(current) = current {
            symbols[current].mentions.extend(mentions);
        }
    }
    symbols
}

fn is_todo(text: &str) -> bool {
    // A format string begins with its length: one byte, or 0x80 and two more.
    let format = after_byte(text.strip_prefix(r"\80").map_or(text, after_byte));
    // A `todo!()` has a format string only if it has words of its own, which follow a colon.
    panic_text::is_unwritten(text) || (panic_text::is_unwritten(format) && format.contains(": "))
}

/// Skips the first byte of a string in the IR, which is written like `a`, `\\` or `\0A`.
fn after_byte(text: &str) -> &str {
    let width = match text.as_bytes() {
        [b'\\', b'\\', ..] => 2,
        [b'\\', ..] => 3,
        _ => 1,
    };
    text.get(width..).unwrap_or_default()
}

/// Reads an IR file, but only the start of each byte string, which can be hundreds of megabytes.
fn read_without_data(path: &Path) -> io::Result<Vec<u8>> {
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

/// Returns the `@names` on a line, without those that stand inside a string.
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

/// Returns the sites by the id of their debug information, such as `!12`.
fn sites(metadata: &str) -> HashMap<&str, Site> {
    fn field<'a>(line: &'a str, key: &str, end: char) -> Option<&'a str> {
        line.split_once(key)?.1.split(end).next()
    }
    let (mut files, mut functions) = (HashMap::new(), Vec::new());
    for (id, node) in metadata.lines().filter_map(|line| line.split_once(' ')) {
        if let Some(file) = node.strip_prefix("= !DIFile(filename: \"") {
            let name = [names::ROOT, names::SUBMISSION].into_iter().find(|it| file.starts_with(it));
            files.extend(name.map(|name| (id, name)));
        } else if let Some(function) = node.strip_prefix("= distinct !DISubprogram(name: \"") {
            functions.push((id, function));
        }
    }
    let site = |function: &str| {
        // This skips the linkage name, which is long and slow to search in a debug build.
        let numbers = function.rsplit('"').next()?;
        let file = files.get(field(numbers, "file: ", ',')?)?;
        let name = as_in_mir(unescape(function.split(['<', '"']).next()?));
        let line = field(numbers, "line: ", ',')?.parse().ok()?;
        Some(Site { is_wrapper: *file == names::ROOT, line, name })
    };
    functions.into_iter().filter_map(|(id, function)| Some((id, site(function)?))).collect()
}

/// Returns the MIR's name for a function of the IR. To the MIR, `{async_block#1}` is `{closure#1}`,
/// and so is `closure$1`, which is how the IR spells it for Microsoft's debuggers.
fn as_in_mir(name: String) -> String {
    match name.trim_matches(['{', '}']).split_once(['#', '$']) {
        Some((kind, number)) if kind.starts_with("async_") => format!("{{closure#{number}}}"),
        Some((kind, number)) => format!("{{{kind}#{number}}}"),
        None => name,
    }
}

/// Undoes LLVM's escapes, which write each byte outside ASCII in the form `\C3`.
fn unescape(name: &str) -> String {
    let mut parts = name.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).ok());
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
