//! Runs the commands in the authors' guides, and checks that they print what the guides show.

use std::fs;

use crate::harness::{Course, assert_has, repository, run};

/// Follows the guide on `page` to a handout that says `next_step`. Returns how many of its outputs
/// were checked.
fn follow(page: &str, next_step: &str, can_audit: bool) -> usize {
    let guide =
        fs::read_to_string(repository().join("docs").join(page)).unwrap().replace("\r\n", "\n");
    let (desk, mut folder) = (Course::empty(), String::new());
    let (mut output, mut checked) = (None::<String>, 0);
    for block in guide.split("\n```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        match language {
            "sh" => {
                for line in text.lines() {
                    output = match Vec::from_iter(line.split(' '))[..] {
                        ["cd", name] => {
                            folder += &format!("{name}/");
                            None
                        }
                        ["grader", "audit", ..] if !can_audit => None,
                        ["grader", ref arguments @ ..] => {
                            let outcome =
                                run(desk.grader().current_dir(desk.path(&folder)).args(arguments));
                            assert!(outcome.status < 2, "{line}: {}", outcome.stderr);
                            Some(format!(
                                "{}exit {}",
                                outcome.stdout.replace('\\', "/"),
                                outcome.status
                            ))
                        }
                        _ => panic!("can't run {line}"),
                    };
                }
            }
            "text" => {
                if let Some(output) = &output {
                    assert_has(
                        output,
                        &[
                            &text.replace('\\', "/"),
                            if text.starts_with('✗') || text.starts_with("Follow-through") {
                                "exit 1"
                            } else {
                                "exit 0"
                            },
                        ],
                    );
                    checked += 1;
                }
            }
            _ => {
                let (heading, content) = text.split_once('\n').unwrap();
                desk.write(
                    &format!("{folder}{}", heading.split_once(' ').unwrap().1),
                    format!("{content}\n"),
                );
            }
        }
    }
    let student = run(desk.grader().current_dir(desk.path("for-students")));
    assert_has(&student.stdout, &[next_step]);
    checked
}

#[test]
fn the_guide_to_packages_leads_to_a_handout() {
    assert_eq!(follow("authors.md", "total  deck", false), 4);
}

#[test]
fn the_guide_to_programs_leads_to_a_handout() {
    assert_eq!(follow("authors-programs.md", "main  count", false), 5);
}

#[test]
fn the_guide_to_calls_leads_to_a_handout() {
    assert_eq!(follow("authors-calls.md", "Next, write `tokenize`", false), 6);
}

#[test]
#[ignore = "needs cargo-mutants"]
fn the_guides_audits_find_what_it_says() {
    assert_eq!(follow("authors-calls.md", "Next, write `tokenize`", true), 8);
}
