//! What students are given matches what is tested here.

use reference::test_utils::{format_board, format_path};

const PUZZLE: &str = include_str!("../src/puzzle.rs");
const PUZZLE_TEMPLATE: &str = include_str!("../../student-template/src/puzzle.rs");
const FIFTEEN: &str = include_str!("../src/fifteen.rs");
const FIFTEEN_TEMPLATE: &str = include_str!("../../student-template/src/fifteen.rs");

/// Each public function's doc comment, followed by its signature.
fn documented_signatures(source: &str) -> Vec<String> {
    let mut functions = Vec::new();
    let mut docs = String::new();
    for line in source.lines() {
        if line.starts_with("///") {
            docs += &(line.replace("student_template::", "reference::") + "\n");
        } else if line.starts_with("pub fn ") {
            functions.push(std::mem::take(&mut docs) + line);
        } else {
            docs.clear();
        }
    }
    functions
}

// The template's examples can't run against `todo!()`. Their twins in the reference do.
#[test]
fn the_templates_have_the_doc_comments_of_the_references() {
    for (template, reference, count) in [
        (PUZZLE_TEMPLATE, PUZZLE, 21),
        (FIFTEEN_TEMPLATE, FIFTEEN, 7),
    ] {
        let template = documented_signatures(template);
        let reference = documented_signatures(reference);
        assert_eq!((template.len(), reference.len()), (count, count));
        for (template, reference) in template.iter().zip(&reference) {
            assert_eq!(template, reference);
            assert!(template.contains("assert"), "no example in:\n{template}");
        }
    }
}

#[test]
fn the_template_has_the_given_helpers_of_the_reference() {
    let helpers = |source: &str| {
        let start = source.find("// ---- Given helpers").unwrap();
        let end = source.find("// ---- Part 1").unwrap();
        source[start..end].replace("student_template::", "reference::")
    };
    assert_eq!(helpers(PUZZLE_TEMPLATE), helpers(PUZZLE));
}

#[test]
fn students_have_the_same_support_modules_as_the_grader() {
    assert_eq!(
        include_str!("../../student-template/src/test_utils.rs"),
        include_str!("../../tests/puzzle/support/test_utils.rs"),
    );
    assert_eq!(
        include_str!("../../student-template/src/fifteen_rules.rs"),
        include_str!("../../tests/fifteen/support/fifteen_rules.rs"),
    );
}

#[test]
fn a_board_is_drawn_in_aligned_columns() {
    assert_eq!(format_board(&[1, 0, 2, 3]), "1 _\n2 3\n");
    assert_eq!(format_board(&[10, 0, -1, 3]), "10  _\n-1  3\n");
}

#[test]
fn a_list_that_is_no_square_is_still_shown() {
    assert_eq!(format_board(&[]), "(not a square board) []\n");
    assert_eq!(format_board(&[1, 0]), "(not a square board) [1, 0]\n");
}

#[test]
fn a_path_is_drawn_board_by_board() {
    assert_eq!(format_path(&[]), "(empty path)\n");
    assert_eq!(
        format_path(&[vec![0, 1, 2, 3], vec![1, 0, 2, 3]]),
        "board 0:\n_ 1\n2 3\nboard 1:\n1 _\n2 3\n",
    );
}
