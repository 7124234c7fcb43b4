//! Between Markdown and Slack's own format, in which everything that pings stands between `<` and `>`.

use outstaff_core::ids::Login;
use outstaff_messaging::inert_events;
use pulldown_cmark::{Event, Tag, TagEnd};

/// Lists further in are indented no more, so that a message does not grow with the square of its text.
const DEEPEST_INDENT: usize = 6;

/// A message that pings these accounts and nobody else.
pub(crate) fn from_markdown(markdown: &str, mentions: &[Login]) -> String {
    let mut writer = Writer::default();
    inert_events(markdown, |url| !url.contains(['|', '<', '>', ' '])).into_iter().for_each(|event| writer.write(event));
    let words = if writer.text.trim().is_empty() { escaped(markdown) } else { writer.text };
    // A quotation is one only at the start of a line.
    let gap = if words.starts_with('>') && !mentions.is_empty() { "\n" } else { "" };
    mentions.iter().map(ping).collect::<String>() + gap + words.trim_end()
}

fn ping(login: &Login) -> String {
    let id = login.as_str().to_ascii_uppercase();
    let is_member = id.starts_with(['U', 'W']) && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_member { format!("<@{id}> ") } else { escaped(login.as_str()) + " " }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[derive(Default)]
struct Writer {
    text: String,
    /// The line ends that are owed before the next words.
    gap: usize,
    quotes: usize,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    in_link: bool,
}

impl Writer {
    fn write(&mut self, event: Event<'_>) {
        match event {
            Event::Text(text) => self.put(&escaped(&text)),
            Event::Code(code) if self.in_link => self.put(&escaped(&code)),
            Event::Code(code) => self.put(&format!("`{}`", escaped(&code))),
            Event::HardBreak if self.in_link => self.put(" "),
            Event::HardBreak => self.part(1),
            Event::Rule => {
                self.put("———");
                self.part(2);
            }
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Link { dest_url, .. } => {
                self.put(&format!("<{}|", escaped(&dest_url)));
                self.in_link = true;
            }
            Tag::CodeBlock(_) => {
                self.part(1);
                self.put("```\n");
            }
            Tag::BlockQuote(_) => {
                self.part(1);
                self.quotes += 1;
            }
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let bullet = match self.lists.last_mut() {
                    Some(Some(next)) => format!("{}. ", std::mem::replace(next, *next + 1)),
                    _ => "• ".into(),
                };
                self.part(1);
                self.put(&("    ".repeat(self.lists.len().saturating_sub(1).min(DEEPEST_INDENT)) + &bullet));
            }
            tag => self.mark(tag.to_end()),
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Link => {
                self.put(">");
                self.in_link = false;
            }
            TagEnd::CodeBlock => self.put(if self.text.ends_with('\n') { "```" } else { "\n```" }),
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::List(_) => drop(self.lists.pop()),
            tag => self.mark(tag),
        }
        if matches!(tag, TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::List(_)) {
            self.part(if self.lists.is_empty() { 2 } else { 1 });
        }
    }

    fn mark(&mut self, tag: TagEnd) {
        match tag {
            _ if self.in_link => {}
            TagEnd::Strong | TagEnd::Heading(_) => self.put("*"),
            TagEnd::Emphasis => self.put("_"),
            TagEnd::Strikethrough => self.put("~"),
            _ => {}
        }
    }

    fn part(&mut self, lines: usize) {
        self.gap = self.gap.max(lines);
    }

    fn put(&mut self, words: &str) {
        let gap = std::mem::take(&mut self.gap);
        if !self.text.is_empty() {
            self.text += &"\n".repeat(gap.saturating_sub(self.text.ends_with('\n').into()));
        }
        if self.quotes > 0 && gap > 0 {
            self.text += "> ";
        }
        self.text += words;
    }
}

/// What someone wrote, with links and mentions in words, and without the mentions of `me`.
pub(crate) fn to_markdown(mut text: &str, me: &Login) -> String {
    let mut markdown = String::new();
    while let Some((before, (markup, after))) =
        text.split_once('<').and_then(|(before, rest)| Some((before, rest.split_once('>')?)))
    {
        markdown += before;
        text = after;
        let (target, label) = markup.split_once('|').unwrap_or((markup, ""));
        let shown = |id: &str| if label.is_empty() { id } else { label.trim_start_matches('@') }.to_owned();
        match target.split_at_checked(1) {
            Some(("@", id)) if me.as_str() == id => text = text.trim_start_matches([' ', ':', ',']),
            Some(("@" | "!", id)) => markdown += &format!("@{}", shown(id)),
            Some(("#", id)) => markdown += &format!("#{}", shown(id)),
            _ if label.is_empty() || label == target => markdown += target,
            _ => markdown += &format!("[{label}]({target})"),
        }
    }
    (markdown + text).trim().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
