//! Markdown as a Matrix message, in the few tags that every client shows.

use outstaff_core::ids::Login;
use outstaff_messaging::inert_events;
use pulldown_cmark::{Event, Tag, TagEnd};
use serde_json::{Value, json};

/// Clients show a link to this site as a mention.
const PERMALINKS: &str = "matrix.to";

/// The content of a message that pings these accounts and nobody else. With `m.mentions` there, even empty, no name or
/// `@room` in the text notifies anyone.
pub(crate) fn content(markdown: &str, mentions: &[Login]) -> Value {
    let mut html = String::new();
    for event in inert_events(markdown, |url| !url.to_ascii_lowercase().contains(PERMALINKS)) {
        html += &match event {
            Event::Text(text) => escaped(&text),
            Event::Code(code) => format!("<code>{}</code>", escaped(&code)),
            Event::HardBreak => "<br>".into(),
            Event::Rule => "<hr>".into(),
            Event::Start(Tag::Link { dest_url, .. }) => format!("<a href=\"{}\">", escaped(&dest_url)),
            Event::Start(Tag::List(Some(first))) => format!("<ol start=\"{first}\">"),
            Event::Start(Tag::CodeBlock(_)) => "<pre><code>".into(),
            Event::End(TagEnd::CodeBlock) => "</code></pre>".into(),
            Event::Start(tag) => format!("<{}>", element(tag.to_end())),
            Event::End(tag) => format!("</{}>", element(tag)),
            _ => continue,
        };
    }
    let ids = || mentions.iter().map(|login| escaped(login.as_str()));
    let pills: String = ids().map(|id| format!("<a href=\"https://{PERMALINKS}/#/{id}\">{id}</a> ")).collect();
    html.insert_str(if html.starts_with("<p>") { "<p>".len() } else { 0 }, &pills);
    let names: String = mentions.iter().map(|login| format!("{login} ")).collect();
    json!({
        "msgtype": "m.text",
        "body": names + markdown.trim_end(),
        "format": "org.matrix.custom.html",
        "formatted_body": html,
        "m.mentions": { "user_ids": mentions },
    })
}

fn element(tag: TagEnd) -> String {
    match tag {
        TagEnd::Heading(level) => return level.to_string(),
        TagEnd::Paragraph => "p",
        TagEnd::BlockQuote(_) => "blockquote",
        TagEnd::List(true) => "ol",
        TagEnd::List(false) => "ul",
        TagEnd::Item => "li",
        TagEnd::Emphasis => "em",
        TagEnd::Strong => "strong",
        TagEnd::Strikethrough => "del",
        TagEnd::Link => "a",
        _ => "span",
    }
    .into()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
