//! Markdown that can only format: HTML in it stays text, and nothing in it is fetched.

use std::sync::LazyLock;

use maud::{Markup, PreEscaped, html};
use outstaff_core::ids::PrId;
use outstaff_core::team::Team;
use outstaff_core::text::printable;
use outstaff_messaging::inert;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream};
use regex::{Captures, Regex};

use super::links;

/// A comment or a message, whose lines stay as they were typed.
pub(crate) fn remark(team: &Team, text: &str) -> Markup {
    prose(team, text, Event::HardBreak)
}

/// A document, whose paragraphs flow.
pub(crate) fn document(team: &Team, text: &str) -> Markup {
    prose(team, text, Event::Text(" ".into()))
}

fn prose(team: &Team, text: &str, line_end: Event<'static>) -> Markup {
    let (text, options) =
        (printable(text), Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS);
    let parsed = Parser::new_ext(&text, options).map(|event| match event {
        Event::SoftBreak => line_end.clone(),
        // An alignment would be an inline style, and a language a class of the writer's choice.
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
        Event::Start(Tag::CodeBlock(_)) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        event => event,
    });
    let (mut events, mut is_literal) = (Vec::new(), false);
    for event in TextMergeStream::new(inert(parsed, |_| true).into_iter()) {
        match &event {
            Event::Start(Tag::Link { .. } | Tag::CodeBlock(_)) => is_literal = true,
            Event::End(TagEnd::Link | TagEnd::CodeBlock) => is_literal = false,
            Event::Text(text) if !is_literal => {
                link_mentions(team, text, &mut events);
                continue;
            }
            _ => {}
        }
        events.push(event);
    }
    let mut written = String::new();
    pulldown_cmark::html::push_html(&mut written, events.into_iter());
    html! { div.prose { (PreEscaped(written)) } }
}

/// Plain text of ours, with the tickets and pull requests that it names as links.
pub(crate) fn linked(team: &Team, text: &str) -> Markup {
    let (mut events, mut written) = (Vec::new(), String::new());
    link_mentions(team, &printable(text), &mut events);
    pulldown_cmark::html::push_html(&mut written, events.into_iter());
    PreEscaped(written)
}

fn link_mentions(team: &Team, text: &str, events: &mut Vec<Event<'_>>) {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?<url>https?://[!#-;=?-~]*[0-9A-Za-z/])|(?-u:\b)(?<name>[A-Za-z][0-9A-Za-z_.-]*)(?<sign>[-#])(?<number>[0-9]+)(?-u:\b)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut from = 0;
    for found in MENTION.captures_iter(text) {
        let (whole, Some(address)) = (found.get_match(), address(team, &found)) else { continue };
        let link = Tag::Link { link_type: LinkType::Inline, dest_url: address.into(), title: "".into(), id: "".into() };
        let [before, words] = [&text[from..whole.start()], whole.as_str()].map(|it| Event::Text(it.to_owned().into()));
        events.extend([before, Event::Start(link), words, Event::End(TagEnd::Link)]);
        from = whole.end();
    }
    events.push(Event::Text(text[from..].to_owned().into()));
}

fn address(team: &Team, found: &Captures<'_>) -> Option<String> {
    if let Some(url) = found.name("url") {
        return Some(url.as_str().to_owned());
    }
    if &found["sign"] == "#" {
        let id: PrId = found[0].parse().ok()?;
        return team.repo(&id.repo).map(|_| links::pull(&id));
    }
    let project = team.integrations.tracker.as_ref()?.options.get("project")?.as_str()?;
    found["name"].eq_ignore_ascii_case(project).then(|| links::ticket(&found[0].to_ascii_uppercase().into()))
}
