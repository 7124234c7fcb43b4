//! From text to a tree: syntax, duplicate keys, aliases and merges, all within limits.

use crate::limits::{YAML_BYTES, YAML_COPIED_BYTES, YAML_DEPTH, YAML_ENTRIES};
use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, StrInput, Tag};
use smol_str::SmolStr;

use super::problem::{Report, quoted};
use super::tree::{Entry, Node, Span, Value};

/// What a copied value counts as, beside the bytes of its text.
const NODE_WEIGHT: usize = 64;

/// The file's one document; `None`, with the reason reported, when there is no tree to read.
pub(super) fn parse(source: &str, report: &Report) -> Option<Node> {
    if source.len() > YAML_BYTES {
        let message = || format!("the file has {} bytes, and the limit is {YAML_BYTES}", source.len());
        report.error(Span::START, "file.too_large", message);
        return None;
    }
    let source = source.trim_start_matches('\u{feff}');
    Builder { source, parser: Parser::new_from_str(source), report, anchors: HashMap::new(), copied: 0 }.document()
}

struct Builder<'a> {
    source: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    report: &'a Report,
    anchors: HashMap<usize, Node>,
    copied: usize,
}

impl<'a> Builder<'a> {
    fn document(mut self) -> Option<Node> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return root.or_else(|| Some(Node::new(Span::START, Value::Nothing))),
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (event, span) => match self.node(event, span, 0)? {
                    Node { value: Value::Nothing, .. } => {}
                    node if root.is_none() => root = Some(node),
                    _ => self.report.error(span, "yaml.several_documents", || {
                        "a second document starts here, and only one is read; remove the `---` before it".into()
                    }),
                },
            }
        }
    }

    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        match self.parser.next_event() {
            None => Some((Event::StreamEnd, Span::START)),
            Some(Ok((event, span))) => {
                let on_one_line = span.end.line() == span.start.line();
                let length = if on_one_line { span.end.col().saturating_sub(span.start.col()) } else { usize::MAX };
                Some((event, at(&span.start, length)))
            }
            Some(Err(error)) => self.syntax_error(&error),
        }
    }

    fn syntax_error<T>(&self, error: &ScanError) -> Option<T> {
        let span = at(error.marker(), 1);
        // The parser may blame a neighbour of the line whose spacing it could not read.
        let mut nearby = (1..).zip(self.source.lines()).skip(span.line.saturating_sub(2)).take(3);
        let spacing = nearby.find_map(|(line, text)| {
            let indent = text.len() - text.trim_start_matches(' ').len();
            let offset = match text[indent..].chars().next()? {
                '\t' | '\u{a0}' => indent,
                _ => text.find(":\u{a0}").or_else(|| text.find("-\u{a0}"))? + 1,
            };
            let span = Span { line, column: text[..offset].chars().count() + 1, length: 1 };
            Some((span, text[offset..].starts_with('\t')))
        });
        match (spacing, error.info()) {
            (Some((at, true)), _) => self.stop(at, "yaml.tab", "YAML is indented with spaces; replace this tab".into()),
            (Some((at, false)), _) => {
                self.stop(at, "yaml.no_break_space", "this is a no-break space; replace it with a plain one".into())
            }
            (None, "recursion limit exceeded") => self.too_deep(span),
            (None, cause) => self.stop(span, "yaml.syntax", format!("this is not YAML ({cause}); {}", remedy(cause))),
        }
    }

    fn too_deep<T>(&self, span: Span) -> Option<T> {
        self.stop(span, "file.too_deep", format!("lists and maps may be nested {YAML_DEPTH} deep, and this is deeper"))
    }

    fn too_long<T>(&self, span: Span) -> Option<T> {
        let message = format!("a list or map may have {YAML_ENTRIES} entries, and this is one more; make it shorter");
        self.stop(span, "file.too_many_entries", message)
    }

    fn stop<T>(&self, span: Span, code: &'static str, message: String) -> Option<T> {
        self.report.error(span, code, || message);
        None
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Option<Node> {
        if depth > YAML_DEPTH {
            return self.too_deep(span);
        }
        let (node, anchor, tag) = match event {
            Event::Alias(anchor) => return self.alias(anchor, span, depth),
            Event::Scalar(text, style, anchor, tag) => {
                let plain = style == ScalarStyle::Plain && tag.as_ref().is_none_or(|tag| tag.suffix != "str");
                let nothing = plain && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                let value = if nothing { Value::Nothing } else { Value::Scalar { text: SmolStr::new(text), plain } };
                (Node::new(span, value), anchor, tag)
            }
            Event::SequenceStart(anchor, tag) => (self.list(span, depth)?, anchor, tag),
            Event::MappingStart(anchor, tag) => (self.map(span, depth)?, anchor, tag),
            _ => return self.stop(span, "yaml.syntax", "a value is missing here".into()),
        };
        if let Some(tag) = tag.filter(|tag| !Tag::is_yaml_core_schema(tag)) {
            let message = || format!("{} is read as a YAML tag; put quotes around the text", quoted(tag.to_string()));
            self.report.error(node.span, "yaml.tag", message);
            node.worsen();
        }
        if anchor != 0 {
            self.count_copy(measure(&node).0, span)?;
            self.anchors.insert(anchor, node.clone());
        }
        Some(node)
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Option<Node> {
        let Some((weight, height)) = self.anchors.get(&anchor).map(measure) else {
            return self.stop(span, "yaml.syntax", "this alias is inside the value that it names".into());
        };
        if depth + height > YAML_DEPTH {
            return self.too_deep(span);
        }
        self.count_copy(weight, span)?;
        Some(Node { span, ..self.anchors[&anchor].clone() })
    }

    fn count_copy(&mut self, weight: usize, span: Span) -> Option<()> {
        self.copied += weight;
        if self.copied > YAML_COPIED_BYTES {
            let message =
                format!("aliases expand to more than {} MiB; repeat less through them", YAML_COPIED_BYTES >> 20);
            return self.stop(span, "file.too_many_aliases", message);
        }
        Some(())
    }

    fn list(&mut self, span: Span, depth: usize) -> Option<Node> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Some(Node::new(span, Value::List(items))),
                (_, span) if items.len() == YAML_ENTRIES => return self.too_long(span),
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, span: Span, depth: usize) -> Option<Node> {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        let mut lines: HashMap<SmolStr, usize> = HashMap::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                (_, span) if entries.len() == YAML_ENTRIES => return self.too_long(span),
                (event, span) => self.node(event, span, depth + 1)?,
            };
            let mut value = self.next().and_then(|(event, span)| self.node(event, span, depth + 1))?;
            if value.text().is_none() {
                value.span = key.span;
            }
            let Value::Scalar { text, plain } = &key.value else {
                let message = || "a key must be text; put quotes around text such as `{{ticket}}` or `null`".into();
                self.report.error(key.span, "yaml.syntax", message);
                continue;
            };
            if let Some(first) = lines.get(text) {
                let message = || format!("{} is already set on line {first}; keep one of the two", quoted(text));
                self.report.error(key.span, "yaml.duplicate_key", message);
                continue;
            }
            lines.insert(text.clone(), key.span.line);
            if *plain && text == "<<" {
                merged = self.merged(value);
            } else {
                entries.push(Entry::new(key, value));
            }
        }
        // The map's own keys win, and then those of the earlier merged map.
        let mut added = HashSet::new();
        entries.extend(
            merged
                .into_iter()
                .filter(|entry| !lines.contains_key(entry.name()) && added.insert(SmolStr::new(entry.name()))),
        );
        Some(Node::new(span, Value::Map(entries)))
    }

    fn merged(&self, sources: Node) -> Vec<Entry> {
        match sources.value {
            Value::Map(entries) => entries,
            Value::List(maps) => maps.into_iter().flat_map(|map| self.merged(map)).collect(),
            _ => {
                self.report.error(sources.span, "yaml.merge", || "`<<` takes a map, or a list of maps".into());
                Vec::new()
            }
        }
    }
}

/// What mends the mistake that usually lies behind the parser's words.
fn remedy(cause: &str) -> &'static str {
    let says = |words: &[&str]| words.iter().any(|word| cause.contains(word));
    if says(&["escape c", "hexadecimal"]) {
        "between double quotes a backslash starts an escape, so use single quotes, or write the character itself"
    } else if says(&["unprintable", "byte order mark"]) {
        "remove the invisible character here, and save the file as UTF-8"
    } else if says(&["unknown anchor"]) {
        "an alias needs its `&anchor` further up, and text that starts with `*` needs quotes"
    } else if says(&["character: ``"]) {
        "remove any ``` lines that were copied with it, and put quotes around text that starts with a backtick"
    } else {
        "check the indentation and brackets, and put quotes around text that holds `: ` or starts with a symbol"
    }
}

fn at(marker: &Marker, length: usize) -> Span {
    Span { line: marker.line().max(1), column: marker.col() + 1, length: length.max(1) }
}

/// What a copy of the node weighs, and how many levels lie below it.
fn measure(node: &Node) -> (usize, usize) {
    let add = |(weight, height): (usize, usize), child: &Node| {
        let (more, below) = measure(child);
        (weight + more, height.max(below + 1))
    };
    match &node.value {
        Value::Nothing => (NODE_WEIGHT, 0),
        Value::Scalar { text, .. } => (NODE_WEIGHT + text.len(), 0),
        Value::List(items) => items.iter().fold((NODE_WEIGHT, 0), add),
        Value::Map(entries) => entries.iter().flat_map(|entry| [&entry.key, &entry.value]).fold((NODE_WEIGHT, 0), add),
    }
}
