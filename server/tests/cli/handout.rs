//! The handout's page, and its pictures.

use crate::harness::*;

const DRAWING: &str = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>";

#[test]
fn the_pictures_that_a_handout_names_are_shown() {
    let course = Course::new("");
    course.write("tests/sums/pictures/a board.PNG", "the board");
    course.write("tests/sums/moves.svg", DRAWING);
    course.write("tests/sums/unnamed.png", "not in the handout");
    let handout = "![A board](./pictures/a%20board.PNG?raw=true) ![Moves][moves]\n\n\
        <img width=\"300\" src=\"pictures/a board.PNG\" alt=\"Again\">\n\n\
        [![Linked](moves.svg)](https://example.org) ![Afar](https://example.org/x.png) ![Lost](lost.png)\n\n\
        [moves]: moves.svg";
    course.write("tests/sums/handout.md", handout);
    let server = course.serve();
    let (student, page) = (server.sign_in("s1"), format!("{SUMS}/handout"));
    let answer = student.get(&page).is(
        200,
        &[
            &format!(
                "<img src=\"{page}/0\" alt=\"A board\" /> <img src=\"{page}/1\" alt=\"Moves\" />"
            ),
            &format!("<img src=\"{page}/2\" alt=\"Again\" />"),
            &format!("<a href=\"https://example.org\"><img src=\"{page}/3\" alt=\"Linked\" /></a>"),
            "<a href=\"https://example.org/x.png\">Afar</a> Lost",
        ],
    );
    assert!(answer.header("content-security-policy").contains("img-src 'self'"));
    let board = student.get(&format!("{page}/0")).is(200, &["the board"]);
    assert_eq!(board.header("content-type"), "image/png");

    let drawing = student.get(&format!("{page}/1")).is(200, &[DRAWING]);
    let policy = drawing.header("content-security-policy");
    assert!(policy.ends_with("sandbox") && !policy.contains("script-src"), "{policy}");
    assert_eq!(drawing.header("content-disposition"), "attachment");

    for other in ["4", "-1", "unnamed.png"] {
        student.get(&format!("{page}/{other}")).is(404, &[]);
    }
    server.sign_in("staff").post(&format!("{CLASS}/settings"), &[("hidden", "yes")]).place();
    student.get(&format!("{page}/0")).is(404, &[]);
}

#[test]
fn no_picture_comes_from_the_secret_tests_the_samples_or_outside_the_folder() {
    let course = Course::new("");
    for file in ["sums/secret/a.png", "sums/samples/a.png", "sums/notes.txt", "outside.png"] {
        course.write(&format!("tests/{file}"), "private");
    }
    #[cfg(unix)]
    for (link, target) in [("in.png", "secret/a.png"), ("out.png", "../outside.png")] {
        std::os::unix::fs::symlink(target, course.path("tests/sums").join(link)).unwrap();
    }
    let absolute = course.path("tests/outside.png").display().to_string();
    let paths = [
        "secret/a.png",
        "public/../secret/a.png",
        "%73ecret/a.png",
        "samples/a.png",
        "notes.txt",
        "../outside.png",
        &absolute,
        "in.png",
        "out.png",
    ];
    course.write("tests/sums/handout.md", paths.map(|path| format!("![x](<{path}>)\n")).concat());
    let server = course.serve();
    let student = server.sign_in("s1");
    student.get(&format!("{SUMS}/handout")).is(200, &["x x x"]).lacks(&["<img"]);
    student.get(&format!("{SUMS}/handout/0")).is(404, &[]);
}
