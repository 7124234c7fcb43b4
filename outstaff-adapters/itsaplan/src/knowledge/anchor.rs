//! Where a passage is in the editor's form of a document. ProseMirror counts one position for each UTF-16 unit of text,
//! for each node with no content, and for each way into or out of any other node.

use serde_json::Value;

/// Before the first block. No selection of text starts there, so it marks a thread about the whole document.
pub(super) const START: usize = 0;

/// Within the service's limit of 2,000 UTF-16 units, whatever the characters.
const LONGEST_QUOTE: usize = 1000;

pub(super) struct Selection {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) quote: String,
}

/// A document's text as the service quotes it, with a line feed between blocks.
#[derive(Default)]
struct Text {
    text: String,
    /// Where each character is: its byte in `text`, and its position.
    places: Vec<(usize, usize)>,
    position: usize,
    has_a_block: bool,
}

impl Text {
    fn add_content(&mut self, node: &Value) {
        for child in node["content"].as_array().into_iter().flatten() {
            match child["type"].as_str().unwrap_or_default() {
                "text" => {
                    for character in child["text"].as_str().unwrap_or_default().chars() {
                        self.add(character);
                        self.position += character.len_utf16();
                    }
                }
                "hardBreak" | "horizontalRule" | "image" | "mention" => self.position += 1,
                kind => {
                    self.position += 1;
                    let holds_text = matches!(kind, "paragraph" | "heading" | "codeBlock");
                    if holds_text && std::mem::replace(&mut self.has_a_block, true) {
                        self.add('\n');
                    }
                    self.add_content(child);
                    self.position += 1;
                }
            }
        }
    }

    fn add(&mut self, character: char) {
        self.places.push((self.text.len(), self.position));
        self.text.push(character);
    }

    fn position_of(&self, byte: usize) -> usize {
        self.places[self.places.partition_point(|&(other, _)| other < byte)].1
    }
}

/// The first place where a passage stands; with none, all up to the end of the first line of text.
pub(super) fn select(document: &Value, passage: Option<&str>) -> Option<Selection> {
    let mut whole = Text::default();
    whole.add_content(document);
    let text = &whole.text;
    let (start, quoted) = match passage.map(str::trim) {
        Some(passage) => (text.find(passage)?, passage),
        None => (0, &text[..text.len() - text.trim_start().split_once('\n').map_or(0, |(_, rest)| rest.len())]),
    };
    let quote = String::from_iter(quoted.chars().take(LONGEST_QUOTE)).trim_end().to_owned();
    let (last_byte, last) = quote.char_indices().next_back()?;
    let from = if passage.is_some() { whole.position_of(start) } else { START };
    Some(Selection { from, to: whole.position_of(start + last_byte) + last.len_utf16(), quote })
}
