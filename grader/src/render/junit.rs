//! Writes JUnit XML that both Jenkins's schema and GitLab accept.

use std::fmt::Write;

use super::details;
use super::escaping::Text;
use super::function_results::words;
use crate::grade::report::Report;
use crate::model::verdict::Verdict;

pub fn render(report: &Report) -> String {
    let (name, tests) = (Text(&report.assignment), report.tests.len());
    let failures = report.tests.iter().filter(|test| test.verdict != Verdict::Passed).count();
    let counts = format!(r#"name="{name}" tests="{tests}" failures="{failures}" errors="0""#);
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n<testsuite {counts}>\n\
         <properties><property name=\"score\" value=\"{}\"/><property name=\"max_score\" value=\"{}\"/></properties>\n",
        report.score, report.max_score
    );
    for test in &report.tests {
        let _ = write!(
            xml,
            r#"<testcase name="{}" classname="{name}.{}">"#,
            Text(&test.name),
            Text(&test.function)
        );
        let (what, details) = (words(test.verdict), details::of_test(test));
        let _ = match test.verdict {
            Verdict::Passed if details.is_empty() => Ok(()),
            Verdict::Passed => write!(xml, "<system-err>{}</system-err>", Text(&details)),
            // GitLab shows only the element's content.
            _ => write!(
                xml,
                "<failure message=\"{0}\" type=\"{0}\">{0}\n{1}</failure>",
                Text(what),
                Text(&details)
            ),
        };
        xml += "</testcase>\n";
    }
    if !report.remarks().is_empty() {
        let _ = writeln!(xml, "<system-err>{}</system-err>", Text(&report.remarks().join("\n")));
    }
    xml + "</testsuite>\n</testsuites>\n"
}
