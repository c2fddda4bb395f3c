//! Tests the class overview page in a real browser.

use super::generated::generate;
use super::*;
use crate::harness::assert_has;

/// This script clicks the score column's heading twice, and writes what it sees to the page's
/// title.
const VISITOR: &str = r##"<script>
const scores = () => [...document.querySelectorAll("#students tbody tr")].map((row) => Number(row.cells[3].textContent || -1));
const press = () => document.querySelector("#students th.number button").click();
const isSorted = (list) => list.every((score, index) => index === 0 || list[index - 1] <= score);
const found = { before: isSorted(scores()) };
press(); found.up = isSorted(scores());
press(); found.down = isSorted(scores().reverse());
found.rows = scores().length;
found.fetched = performance.getEntriesByType("resource").length + document.querySelectorAll("[src], link").length;
found.tallest = Math.max(...[...document.querySelectorAll("#histogram i")].map((bar) => bar.offsetHeight));
document.title = Object.entries(found).map((entry) => entry.join("=")).join(" ") + " link=" + document.querySelector("#students a").getAttribute("href") + " ";
</script>"##;

#[test]
#[ignore = "needs Chromium"]
fn the_overview_sorts_links_and_needs_no_other_file() {
    let course = course("[limits]\ncpu_time = '200ms'");
    generate(&course, 40);
    grades(&course, "in.zip", &[]);
    let visit = |page: &str| {
        let mut chromium = Command::new("chromium");
        chromium.args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
        ]);
        chromium.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
        #[cfg(target_os = "linux")]
        chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        run(chromium
            .arg(format!("--user-data-dir={}", course.path("profile").display()))
            .arg(course.path(page)))
        .stdout
    };
    course.write("out/visited.html", read(&course, "out/index.html") + VISITOR);
    let page = visit("out/visited.html");
    assert_has(
        &page,
        &[
            "<title>before=false up=true down=true rows=40 fetched=0 tallest=130 link=reports/",
            "<code>one()</code>",
        ],
    );
    let link = page.split_once(" link=").unwrap().1.split([' ', '<']).next().unwrap();
    assert_has(&visit(&format!("out/{link}")), &["Score: 10/10"]);
}
