//! Adding an item to a top-level list of a file, or removing one, with the rest of the text left as it was written.

use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

/// Where a list is written. Every position counts bytes.
pub(crate) struct WrittenList<'a> {
    source: &'a str,
    key: Range<usize>,
    /// Just after its `[`, if it is in brackets.
    bracket: Option<usize>,
    items: Vec<Range<usize>>,
}

impl<'a> WrittenList<'a> {
    /// The list under a top-level key.
    pub(crate) fn find(source: &'a str, key: &str) -> Option<Self> {
        // The parser ends a line at a lone carriage return too, and the edits do not.
        if source.split("\r\n").any(|stretch| stretch.contains('\r')) {
            return None;
        }
        let text = source.trim_start_matches('\u{feff}');
        // Looked up, since a file of JSON may be one long line.
        let offsets = Vec::from_iter(text.char_indices().map(|(at, _)| source.len() - text.len() + at));
        let mut starts = vec![0];
        starts.extend((1..).zip(text.chars()).filter(|&(_, c)| c == '\n').map(|(next, _)| next));
        let byte = |marker: &Marker| {
            let line = starts.get(marker.line().saturating_sub(1));
            line.and_then(|line| offsets.get(line + marker.col())).copied().unwrap_or(source.len())
        };
        let (mut list, mut open, mut top_level) = (None::<Self>, Vec::new(), 0);
        for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
            let (start, depth) = (byte(&span.start), open.len());
            let opens = matches!(event, Event::MappingStart(..) | Event::SequenceStart(..));
            let closes = matches!(event, Event::MappingEnd | Event::SequenceEnd);
            let end = match &event {
                _ if opens => {
                    open.push(source[start..].starts_with(['[', '{']));
                    None
                }
                _ if closes => open.pop()?.then(|| source[start..].find([']', '}'])).flatten().map(|at| start + at + 1),
                Event::Scalar(value, ScalarStyle::Plain, ..) if value.is_empty() || value == "~" => None,
                Event::Scalar(..) | Event::Alias(_) => Some(source[..byte(&span.end)].trim_end().len()),
                _ => continue,
            };
            top_level += usize::from(depth == 1 && !closes);
            match (&mut list, &event, depth) {
                (None, Event::Scalar(name, ..), 1) if top_level % 2 == 1 && name == key => {
                    list = Some(Self { source, key: start..end?, bracket: None, items: Vec::new() });
                }
                (None, ..) => {}
                (Some(list), Event::SequenceStart(..), 1) => list.bracket = open[1].then_some(start + 1),
                (Some(_), _, 1) | (Some(_), Event::SequenceEnd, 2) => break,
                (Some(list), _, 2) => list.items.push(start..end.unwrap_or(start)),
                (Some(list), ..) => list.items.last_mut()?.end = end.unwrap_or(list.items.last()?.end),
            }
        }
        list
    }

    /// The text with one more item: a map of these keys, whose values are written in flow style.
    pub(crate) fn with(&self, fields: &[(&str, String)]) -> String {
        let newline = if self.source.contains("\r\n") { "\r\n" } else { "\n" };
        let pairs = fields.iter().map(|(key, value)| format!("{}: {value}", self.scalar(key)));
        let braced = format!("{{ {} }}", Vec::from_iter(pairs.clone()).join(", "));
        let (at, added) = match (self.bracket, self.items.last()) {
            (Some(at), None) => (at, braced),
            (Some(_), Some(last)) => {
                let before = &self.source[self.line_start(last.start)..last.start];
                let gap = if before.trim().is_empty() { format!("{newline}{before}") } else { " ".to_owned() };
                (last.end, format!(",{gap}{braced}"))
            }
            (None, last) => {
                let lines = last.map(|last| self.lines_of(last));
                let indent = lines.as_ref().map_or(self.indent(self.key.start) + 2, |lines| self.indent(lines.start));
                let (indent, end) = (" ".repeat(indent), lines.map_or(self.line_end(self.key.end), |lines| lines.end));
                let is_braced = last.is_some_and(|last| self.source[last.start..].starts_with('{'));
                let item = if is_braced { braced } else { Vec::from_iter(pairs).join(&format!("{newline}{indent}  ")) };
                let ending = if self.source[..end].ends_with('\n') { "" } else { newline };
                (end, format!("{ending}{indent}- {item}{newline}"))
            }
        };
        [&self.source[..at], &added, &self.source[at..]].concat()
    }

    /// The text without an item.
    pub(crate) fn without(&self, index: usize) -> Option<String> {
        let item = self.items.get(index)?;
        let is_bare = |gap: &Range<usize>| self.source[gap.clone()].trim() == ",";
        let after = self.items.get(index + 1).map(|next| item.end..next.start).filter(is_bare);
        let before = self.items[..index].last().map(|previous| previous.end..item.start).filter(is_bare);
        let gone = match (after, before) {
            _ if self.bracket.is_none() => self.lines_of(item),
            (Some(gap), _) => item.start..gap.end,
            (None, Some(gap)) => gap.start..item.end,
            (None, None) => item.start..item.end + usize::from(self.source[item.end..].starts_with(',')),
        };
        Some([&self.source[..gone.start], &self.source[gone.end..]].concat())
    }

    /// Text as a key or a value in flow style. A file that is JSON stays so.
    pub(crate) fn scalar(&self, text: &str) -> String {
        let is_plain = text.chars().all(|c| c.is_alphanumeric() || " -_.".contains(c)) && super::scalar(text) == text;
        let is_json = self.source[self.key.start..].starts_with('"');
        if is_plain && !is_json { text.to_owned() } else { serde_json::Value::from(text).to_string() }
    }

    /// The whole lines of an item that follows a dash, with the comments that are indented as its keys are.
    fn lines_of(&self, item: &Range<usize>) -> Range<usize> {
        let mut start = self.line_start(item.start);
        while start > 0 && !self.source[start..].trim_start_matches(' ').starts_with('-') {
            start = self.line_start(start - 1);
        }
        let mut end = self.line_end(item.end);
        while self.indent(end) > self.indent(start) && self.source[end..].trim_start_matches(' ').starts_with('#') {
            end = self.line_end(end);
        }
        start..end
    }

    fn line_start(&self, at: usize) -> usize {
        self.source[..at].rfind('\n').map_or(0, |at| at + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.source[at..].find('\n').map_or(self.source.len(), |length| at + length + 1)
    }

    fn indent(&self, at: usize) -> usize {
        self.source[self.line_start(at)..].bytes().take_while(|&byte| byte == b' ').count()
    }
}
