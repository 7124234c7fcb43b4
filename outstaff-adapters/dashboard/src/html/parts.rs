//! Small parts that many pages have.

use std::fmt::Display;
use std::time::Duration;

use maud::{Markup, Render, html};
use outstaff_core::text::printable;
use outstaff_core::time::Timestamp;

use super::icons::Icon;

/// What a colour says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Busy,
    Waiting,
    Good,
    Bad,
}

impl Render for Tone {
    fn render_to(&self, class: &mut String) {
        *class += match self {
            Self::Plain => "plain",
            Self::Busy => "busy",
            Self::Waiting => "waiting",
            Self::Good => "good",
            Self::Bad => "bad",
        };
    }
}

pub(crate) fn pill(tone: Tone, words: impl Display) -> Markup {
    html! { span.pill.(tone) { (words) } }
}

pub(crate) fn mark(tone: Tone, meaning: &str) -> Markup {
    let icon = match tone {
        Tone::Good => Icon::Check,
        Tone::Bad => Icon::Cross,
        Tone::Waiting => Icon::Alert,
        Tone::Busy | Tone::Plain => Icon::Wait,
    };
    html! { span.mark.(tone) role="img" aria-label=(meaning) title=(meaning) { (icon) } }
}

/// A moment. The script words it from now, in the reader's time zone.
pub(crate) fn when(at: Timestamp) -> Markup {
    html! { time data-at=(at.0) { (at) } }
}

/// A time of day.
pub(crate) fn clock(at: Timestamp) -> Markup {
    html! { time data-at=(at.0) data-clock { (at) } }
}

pub(crate) fn length(span: Duration) -> String {
    match span.as_secs() {
        0 => format!("{} ms", span.as_millis()),
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds => format!("{} h", seconds / 3600),
    }
}

/// One of our identifiers, such as `review_feedback`, as words.
pub(crate) fn words(identifier: impl Display) -> String {
    identifier.to_string().replace('_', " ")
}

pub(crate) fn capitalised(text: impl Display) -> String {
    let text = text.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// One of our own messages, whose commands are between backticks.
pub(crate) fn sentence(text: &str) -> Markup {
    html! { @for (at, piece) in printable(text).split('`').enumerate() { @if at % 2 == 1 { code { (piece) } } @else { (piece) } } }
}

/// A page's heading, with what can be done on the right.
pub(crate) fn heading(title: impl Render, beneath: Markup, actions: Markup) -> Markup {
    html! { header.heading { div { h1 { (title) } div.facts { (beneath) } } div.actions { (actions) } } }
}

/// What stands in for a list that has nothing in it, and says what to do next.
pub(crate) fn empty(icon: Icon, title: &str, advice: Markup) -> Markup {
    html! { div.empty { (icon) h2 { (title) } (advice) } }
}

/// How full something is, from 0 to 1.
pub(crate) fn gauge(share: f64, label: &str) -> Markup {
    let tone = match share {
        ..0.8 => Tone::Busy,
        0.8..1.0 => Tone::Waiting,
        _ => Tone::Bad,
    };
    html! { progress.(tone) max="1" value=(format!("{:.4}", share.clamp(0.0, 1.0))) aria-label=(label) {} }
}

/// Text exactly as it was written, but for what would reorder or hide it.
pub(crate) fn verbatim(text: &str) -> Markup {
    html! { pre tabindex="0" { (printable(text.trim_end())) } }
}
