//! Lays out what `{:?}` writes on one line, so that a diff of two long values can go by lines.

use super::page::FIELD_WIDTH;

/// Deeper brackets are left on one line, which also bounds the recursion.
const MAX_DEPTH: usize = 24;

/// Whether `text` has parts that deserve lines of their own, unlike a plain list of numbers.
pub fn is_nested(text: &str) -> bool {
    let has_structure = |part: &&str| part.contains(['[', '{', '(', '"', ':']);
    text.contains('\n')
        || text.contains("\\n")
        || parts(text).is_some_and(|(_, parts, _)| parts.iter().any(has_structure))
}

/// Returns the lines of `text`. Its outermost parts get lines of their own even if they would fit.
pub fn lines(text: &str) -> Vec<String> {
    if text.contains('\n') {
        return text.lines().map(String::from).collect();
    }
    let mut lines = Vec::new();
    lay_out(text, "", 0, &mut lines);
    lines
}

fn lay_out(text: &str, after: &str, depth: usize, lines: &mut Vec<String>) {
    let indent = "  ".repeat(depth);
    let fits = depth > 0 && indent.len() + text.len() + after.len() <= FIELD_WIDTH - 2;
    match parts(text).filter(|_| !fits && depth < MAX_DEPTH && is_nested(text)) {
        Some((opening, parts, closing)) => {
            lines.push(format!("{indent}{opening}"));
            parts.iter().for_each(|part| lay_out(part, ",", depth + 1, lines));
            lines.push(format!("{indent}{closing}{after}"));
        }
        None if fits => lines.push(format!("{indent}{text}{after}")),
        // A string is broken where it has line ends.
        None => lines.extend(
            format!("{text}{after}").split_inclusive("\\n").map(|it| format!("{indent}{it}")),
        ),
    }
}

/// Divides text such as `Some([1, 2])` into `Some(`, the parts between its commas, and `)`.
fn parts(text: &str) -> Option<(&str, Vec<&str>, &str)> {
    let (mut depth, mut cuts, mut characters) =
        (0_usize, Vec::new(), text.char_indices().peekable());
    while let Some((offset, character)) = characters.next() {
        match character {
            '"' | '\'' => {
                while let (_, next) = characters.next()?
                    && next != character
                {
                    characters.next_if(|_| next == '\\');
                }
            }
            '[' | '{' | '(' => {
                // Of `(1, 2): [3]`, the last brackets are the ones to open.
                if depth == 0 {
                    cuts = vec![offset];
                }
                depth += 1;
            }
            ']' | '}' | ')' => depth = depth.checked_sub(1)?,
            ',' if depth == 1 => cuts.push(offset),
            _ => {}
        }
    }
    let end = text.strip_suffix([']', '}', ')']).filter(|_| depth == 0)?.len();
    cuts.push(end);
    let parts =
        cuts.windows(2).map(|pair| text[pair[0] + 1..pair[1]].trim()).filter(|it| !it.is_empty());
    Some((&text[..=cuts[0]], parts.collect(), &text[end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_parts_are_opened_and_short_ones_stay_on_their_lines() {
        let card = r#"Card { name: "a, \"b\" ]", marks: ['[', ','] }"#;
        let text = format!("Hand {{ cards: [{card}, {card}], owner: None }}");
        let card = format!("    {card},");
        assert_eq!(
            lines(&text),
            ["Hand {", "  cards: [", &card, &card, "  ],", "  owner: None,", "}"]
        );
        assert_eq!(lines(r#""one\ntwo""#), [r#""one\n"#, r#"two""#]);
    }

    #[test]
    fn no_text_is_lost_however_its_brackets_stand() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let pieces =
                ["[", "]", "(", ")", "\"", "'", "\\", ", ", "é", "a long word that fills the line"];
            let text = String::from_iter(
                (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]),
            );
            let solid = |text: &str| text.replace([' ', ','], "");
            assert_eq!(solid(&lines(&text).concat()), solid(&text));
        }
    }
}
