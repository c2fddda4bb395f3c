//! An assignment's `handout.md` as a page, and its pictures.

use askama::Template;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::IntoResponse;
use grader::hosting::{HostedAssignment, Picture};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, html};

use super::page::{self, Layout, Reply};
use super::request::SignedInRequest;
use crate::error::{Error, Result};

#[derive(Template)]
#[template(path = "handout.html")]
struct HandoutPage<'a> {
    layout: Layout,
    hosted: &'a HostedAssignment,
    html: String,
}

struct Rendered {
    html: String,
    /// The page requests each picture by its index, so no path ever comes from a request.
    pictures: Vec<Picture>,
}

pub fn show(visit: &SignedInRequest) -> Reply {
    let hosted = &*visit.hosted()?;
    let html = render(hosted)?.html;
    page::show(HandoutPage { layout: Layout::new(visit.request, hosted.title()), hosted, html })
}

pub fn picture(visit: &SignedInRequest) -> Reply {
    let pictures = render(&*visit.hosted()?)?.pictures;
    let index = visit.request.param("picture").parse::<usize>().ok();
    let picture = index.and_then(|index| pictures.get(index)).ok_or_else(Error::not_found)?;
    // An SVG can hold a script, which would run if it were opened as a page of its own.
    let policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";
    let disposition = if picture.media_type.contains("svg") { "attachment" } else { "inline" };
    let headers = [
        (CONTENT_TYPE, picture.media_type),
        (CONTENT_SECURITY_POLICY, policy),
        (CONTENT_DISPOSITION, disposition),
    ];
    Ok((headers, picture.read().map_err(|_| Error::not_found())?).into_response())
}

/// Renders the handout without its raw HTML, and without links to files that the server lacks.
fn render(hosted: &HostedAssignment) -> Result<Rendered> {
    let markdown = hosted.handout.as_deref().ok_or_else(Error::not_found)?;
    let (mut events, mut pictures) = (Vec::new(), Vec::new());
    // A stack of closing tags for the open links and pictures. `None` marks a link or picture that
    // is dropped, leaving only its text.
    let mut ends = Vec::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES).flat_map(without_html) {
        let shown = match event {
            Event::Start(Tag::Link { link_type, ref dest_url, .. })
                if is_external(dest_url) || link_type == LinkType::Email =>
            {
                ends.push(Some(TagEnd::Link));
                Some(event)
            }
            // Pages load nothing from other sites, so an external picture is shown as a link.
            Event::Start(Tag::Image { link_type, dest_url, title, id })
                if is_external(&dest_url) && ends.iter().all(Option::is_none) =>
            {
                ends.push(Some(TagEnd::Link));
                Some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                let path = dest_url.split(['?', '#']).next().unwrap_or_default();
                let picture = hosted.picture(&percent_decode_str(path).decode_utf8_lossy());
                let address =
                    format!("{}/handout/{}", page::assignment_path(hosted), pictures.len());
                let is_shown = picture.is_some();
                pictures.extend(picture);
                ends.push(is_shown.then_some(TagEnd::Image));
                is_shown.then(|| {
                    Event::Start(Tag::Image { link_type, dest_url: address.into(), title, id })
                })
            }
            Event::Start(Tag::Link { .. }) => {
                ends.push(None);
                None
            }
            Event::End(TagEnd::Link | TagEnd::Image) => ends.pop().flatten().map(Event::End),
            other => Some(other),
        };
        events.extend(shown);
    }
    let mut html = String::new();
    html::push_html(&mut html, events.into_iter());
    Ok(Rendered { html, pictures })
}

fn is_external(address: &str) -> bool {
    ["https://", "http://", "mailto:"].iter().any(|start| address.starts_with(start))
}

/// HTML is shown as text, except that a comment is dropped and an `<img>` is read as a picture.
fn without_html(event: Event) -> Vec<Event> {
    let (Event::Html(text) | Event::InlineHtml(text)) = event else { return vec![event] };
    let tag = text.trim().strip_prefix("<img").and_then(|rest| rest.strip_suffix('>'));
    let attribute = |name: &str| {
        let (_, rest) = tag.filter(|tag| !tag.contains('<'))?.split_once(&format!(" {name}="))?;
        let quote = rest.chars().next().filter(|quote| ['"', '\''].contains(quote))?;
        Some(rest[1..].split_once(quote)?.0.to_owned())
    };
    match attribute("src") {
        Some(source) => vec![
            Event::Start(Tag::Image {
                link_type: LinkType::Inline,
                dest_url: source.into(),
                title: "".into(),
                id: "".into(),
            }),
            Event::Text(attribute("alt").unwrap_or_default().into()),
            Event::End(TagEnd::Image),
        ],
        None if text.starts_with("<!--") => Vec::new(),
        None => vec![Event::Text(text)],
    }
}
