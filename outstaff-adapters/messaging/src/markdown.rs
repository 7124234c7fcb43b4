//! Markdown with everything taken out that could do more than format.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

/// The [inert] events of a chat message. Tables stay as they were typed.
pub fn inert_events(markdown: &str, is_harmless: impl Fn(&str) -> bool) -> Vec<Event<'_>> {
    inert(Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH), is_harmless)
}

/// The same events, but HTML is text, an image is a link, and a link that does not lead to the web or that
/// `is_harmless` turns down is its words with the address behind them.
pub fn inert<'a>(parsed: impl Iterator<Item = Event<'a>>, is_harmless: impl Fn(&str) -> bool) -> Vec<Event<'a>> {
    let (mut events, mut link_ends) = (Vec::new(), Vec::new());
    for event in parsed {
        events.push(match event {
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                if is_web && link_ends.is_empty() && is_harmless(&dest_url) {
                    link_ends.push(Some(Event::End(TagEnd::Link)));
                    Event::Start(Tag::Link { link_type, dest_url, title, id })
                } else {
                    let is_shown = matches!(link_type, LinkType::Autolink | LinkType::Email);
                    link_ends.push((!is_shown).then(|| Event::Text(format!(" ({dest_url})").into())));
                    continue;
                }
            }
            Event::End(TagEnd::Link | TagEnd::Image) => match link_ends.pop().flatten() {
                Some(end) => end,
                None => continue,
            },
            Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::SoftBreak => Event::HardBreak,
            event => event,
        });
    }
    events
}
