//! Finds the blocks of Rust in Markdown, by rustdoc's rules.

const TAGS: [&str; 7] = [
    "rust",
    "should_panic",
    "no_run",
    "ignore",
    "compile_fail",
    "standalone_crate",
    "test_harness",
];

/// A line of text, and its number in the file that it comes from.
pub type NumberedLine<'a> = (usize, &'a str);

pub struct CodeBlock {
    /// The number of the line before the code, which is usually the fence.
    pub line: usize,
    pub tags: Vec<String>,
    /// The code has its hidden lines too, without their `#`.
    pub code: Vec<String>,
}

impl CodeBlock {
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|it| it == tag)
    }

    pub fn edition(&self) -> Option<&str> {
        self.tags.iter().find_map(|tag| tag.strip_prefix("edition"))
    }

    fn is_rust(&self) -> bool {
        let is_known = |tag: &String| {
            TAGS.contains(&tag.as_str()) || tag.starts_with("edition") || tag.starts_with("ignore-")
        };
        self.has_tag("rust") || self.tags.first().is_none_or(is_known)
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

pub fn rust_blocks(lines: &[NumberedLine]) -> Vec<CodeBlock> {
    let margin = lines
        .iter()
        .filter(|(_, it)| !it.trim().is_empty())
        .map(|(_, it)| indentation(it))
        .min()
        .unwrap_or(0);
    let mut lines = lines
        .iter()
        .map(|&(number, line)| (number, line.get(margin..).unwrap_or_default()))
        .peekable();
    let (mut blocks, mut follows_gap, mut is_in_list) = (Vec::new(), true, false);
    while let Some((number, line)) = lines.next() {
        let (text, is_indented) = (line.trim(), line.starts_with("    ") || line.starts_with('\t'));
        let fence = ['`', '~']
            .map(|mark| &text[..text.len() - text.trim_start_matches(mark).len()])
            .into_iter()
            .find(|it| it.len() >= 3);
        if is_indented && follows_gap && !is_in_list && !text.is_empty() {
            let more = std::iter::from_fn(|| {
                lines.next_if(|(_, it)| it.trim().is_empty() || indentation(it) >= 4)
            });
            let code = [line]
                .into_iter()
                .chain(more.map(|(_, it)| it))
                .map(|it| revealed(it, 4))
                .collect();
            blocks.push(CodeBlock { line: number - 1, tags: Vec::new(), code });
        } else if let Some(fence) = fence.filter(|it| !text[it.len()..].contains('`')) {
            let is_end = |it: &str| {
                it.trim().starts_with(fence) && it.trim().trim_start_matches(['`', '~']).is_empty()
            };
            let code = lines
                .by_ref()
                .take_while(|(_, it)| !is_end(it))
                .map(|(_, it)| revealed(it, indentation(line)))
                .collect();
            let tags = text[fence.len()..]
                .split([',', ' ', '\t'])
                .filter(|it| !it.is_empty())
                .map(String::from)
                .collect();
            blocks.push(CodeBlock { line: number, tags, code });
        } else if !text.is_empty() && indentation(line) < 2 {
            let after_number = text.trim_start_matches(|it: char| it.is_ascii_digit());
            is_in_list =
                ["- ", "* ", "+ ", ". ", ") "].iter().any(|it| after_number.starts_with(it))
                    || is_in_list && !follows_gap;
        }
        follows_gap = text.is_empty() || fence.is_some() || text.starts_with('#');
    }
    blocks.retain(CodeBlock::is_rust);
    blocks
}

/// Removes up to `margin` spaces, and the `#` that hides a line from the reader.
fn revealed(line: &str, margin: usize) -> String {
    match line.trim() {
        "#" => String::new(),
        text if text.starts_with("##") => line.replacen("##", "#", 1),
        text if text.starts_with("# ") => text[2..].into(),
        _ => line[indentation(line).min(margin)..].into(),
    }
}
