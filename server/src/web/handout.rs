//! An assignment's `handout.md`, as a page.

use askama::Template;
use grader::hosting::Hosted;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use super::page::{self, Frame, Reply};
use super::visit::Visit;
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "handout.html")]
struct Handout<'a> {
    frame: Frame,
    hosted: &'a Hosted,
    html: String,
}

pub fn show(visit: &Visit) -> Reply {
    let hosted = &*visit.hosted()?;
    let html = render(hosted.handout.as_deref().ok_or_else(Problem::not_found)?);
    page::show(Handout { frame: Frame::new(visit.call, hosted.title()), hosted, html })
}

/// Without HTML of its own, pictures, or links to files that the server doesn't have.
fn render(markdown: &str) -> String {
    let mut is_linked = false;
    let events =
        Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => {
                (!text.starts_with("<!--")).then_some(Event::Text(text))
            }
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
            Event::Start(Tag::Link { ref dest_url, .. }) => {
                is_linked = ["https://", "http://", "mailto:"]
                    .iter()
                    .any(|start| dest_url.starts_with(start));
                is_linked.then_some(event)
            }
            Event::End(TagEnd::Link) => is_linked.then_some(event),
            other => Some(other),
        });
    let mut text = String::new();
    html::push_html(&mut text, events);
    text
}
