//! Cutting Markdown into parts that each read as they did in the whole.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// A message of more lines than this is hard to read in any client.
const MOST_LINES: usize = 40;

const LONGEST_FENCE: usize = 16;
const MOST_DEFINITIONS: usize = 200;

/// A longer one is not repeated in every part that uses it.
const LONGEST_DEFINITION: usize = 2000;

/// A Markdown text, with what a stretch of it needs from the rest.
pub struct Divisible<'a> {
    text: &'a str,
    /// Where each fenced block's code is, and a line that opens it again.
    fences: Vec<(Range<usize>, String)>,
    /// Each `[label]` that the text defines, with its definition.
    definitions: Vec<(String, &'a str)>,
}

impl<'a> Divisible<'a> {
    /// Looks the text over.
    pub fn new(text: &'a str) -> Self {
        let parser = Parser::new(text);
        let definitions =
            parser.reference_definitions().iter().filter(|(_, link)| link.span.len() <= LONGEST_DEFINITION);
        let mut definitions: Vec<_> =
            definitions.map(|(label, link)| (format!("[{label}]"), &text[link.span.clone()])).collect();
        definitions.sort();
        definitions.truncate(MOST_DEFINITIONS);
        let fence = |(event, block): (Event<'_>, Range<usize>)| {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event else { return None };
            let line = text[block.clone()].lines().next()?;
            let marks: String =
                line.trim_start().chars().take_while(|mark| "`~".contains(*mark)).take(LONGEST_FENCE).collect();
            Some((block.start + line.len()..block.end, marks + "\n"))
        };
        Self { text, fences: parser.into_offset_iter().filter_map(fence).collect(), definitions }
    }

    /// These bytes of it, after the link definitions that they use and the fence of the code that they start in.
    pub fn part(&self, range: Range<usize>) -> String {
        let next = self.fences.get(self.fences.partition_point(|(code, _)| code.end <= range.start));
        let reopened = next.filter(|(code, _)| code.contains(&range.start)).map_or("", |(_, fence)| fence);
        let stretch = &self.text[range];
        let needed = self.definitions.iter().filter(|(label, line)| stretch.contains(label) && !stretch.contains(line));
        needed.flat_map(|(_, line)| [*line, "\n\n"]).chain([reopened, stretch]).collect()
    }
}

/// The text as messages of at most 40 of its lines. A message ends with a paragraph if one ends in its second half.
pub(crate) fn in_messages(text: &str) -> Vec<String> {
    let (whole, lines) = (Divisible::new(text), text.split_inclusive('\n').collect::<Vec<_>>());
    let (mut rest, mut start, mut messages) = (lines.as_slice(), 0, Vec::new());
    while !rest.is_empty() {
        let paragraph = || (MOST_LINES / 2..MOST_LINES).rfind(|&at| rest[at].trim().is_empty()).map(|at| at + 1);
        let count = if rest.len() <= MOST_LINES { rest.len() } else { paragraph().unwrap_or(MOST_LINES) };
        let end = start + rest[..count].iter().map(|line| line.len()).sum::<usize>();
        if !text[start..end].trim().is_empty() {
            messages.push(whole.part(start..end).trim_end().to_owned());
        }
        (rest, start) = (&rest[count..], end);
    }
    messages
}
