//! Notes as a Markdown list. A change touches only its own note, so a human's headings and layout stay.

use std::collections::HashSet;
use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::failure::Failure;
use crate::text::{clip, printable};

/// The most characters of one note.
pub const NOTE_LIMIT: usize = 1000;

/// The most characters of all notes together. A model pays for them in every round.
pub const NOTES_LIMIT: usize = 8000;

names! {
    /// A short hash of a note's text.
    NoteId;
}

/// One note, on one line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note(String);

impl Note {
    fn of(text: &str) -> Self {
        Self(printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned())
    }

    /// A note that an agent wants to keep.
    pub fn new(text: &str) -> Result<Self, Failure> {
        let note = Self::of(text);
        match note.size() {
            0 => Err(Failure::new("option.missing", "The note is empty. Say what to remember.")),
            1..=NOTE_LIMIT => Ok(note),
            _ => Err(Failure::new(
                "note.too_long",
                format!("A note has at most {NOTE_LIMIT} characters. Shorten it; details belong in the journal."),
            )),
        }
    }

    /// Its id.
    pub fn id(&self) -> NoteId {
        hex::encode(&Sha256::digest(&self.0)[..4]).into()
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.0
    }

    fn size(&self) -> usize {
        self.0.chars().count()
    }

    fn line(&self) -> String {
        format!("- {}\n", self.0)
    }
}

/// A Markdown text in which each top-level list item or paragraph is a note. Headings are not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes(String);

/// The text of a top-level list item's first line.
fn item(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered == line { line.strip_prefix(['-', '*', '+']) } else { numbered.strip_prefix(['.', ')']) };
    rest.filter(|rest| rest.starts_with(char::is_whitespace))
}

fn is_layout(line: &str) -> bool {
    let heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(char::is_whitespace);
    heading || ['-', '=', '*'].iter().any(|&mark| line.trim_end().chars().all(|c| c == mark))
}

impl Notes {
    /// The notes in this text.
    pub fn new(markdown: impl Into<String>) -> Self {
        let mut markdown = markdown.into();
        markdown.drain(..markdown.len() - markdown.trim_start_matches('\u{feff}').len());
        if !markdown.is_empty() && !markdown.ends_with('\n') {
            markdown.push('\n');
        }
        Self(markdown)
    }

    /// One list of the notes in all these texts, each once.
    pub fn gathered(texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let notes = texts.into_iter().flat_map(|text| Self::new(text).all());
        Self(Self(notes.map(|note| note.line()).collect()).all().iter().map(Note::line).collect())
    }

    /// The text.
    pub fn markdown(&self) -> &str {
        &self.0
    }

    /// Each note once, oldest first.
    pub fn all(&self) -> Vec<Note> {
        let mut seen = HashSet::new();
        self.entries().into_iter().map(|(_, note)| note).filter(|note| seen.insert(note.clone())).collect()
    }

    /// The newest notes that fit [`NOTES_LIMIT`], and how many others do not. Only an edit by hand or a move can
    /// make that many.
    pub fn within_limit(&self) -> (Vec<Note>, usize) {
        let mut notes = self.all();
        let (count, mut size) = (notes.len(), 0);
        // One that could never fit must not push the older ones out.
        notes.retain(|note| note.size() <= NOTES_LIMIT);
        let too_many = notes.iter().rposition(|note| {
            size += note.size();
            size > NOTES_LIMIT
        });
        let shown = notes.split_off(too_many.map_or(0, |at| at + 1));
        let left_out = count - shown.len();
        (shown, left_out)
    }

    /// Adds a note, unless it is there already.
    pub fn add(&mut self, note: &Note) -> Result<(), Failure> {
        let before = self.all();
        if !before.contains(note) {
            make_room(&before, note.size())?;
            self.0 += &note.line();
        }
        Ok(())
    }

    /// Puts a note in the place of another.
    pub fn update(&mut self, id: &str, note: &Note) -> Result<(), Failure> {
        let old = self.find(id)?;
        make_room(&self.all(), note.size().saturating_sub(old.size()))?;
        self.replace(&old, &note.line());
        Ok(())
    }

    /// Removes a note, and gives it.
    pub fn remove(&mut self, id: &str) -> Result<Note, Failure> {
        let old = self.find(id)?;
        self.replace(&old, "");
        Ok(old)
    }

    fn find(&self, id: &str) -> Result<Note, Failure> {
        self.all().into_iter().find(|note| note.id().as_str().eq_ignore_ascii_case(id.trim())).ok_or_else(|| {
            let message = format!("There is no note `{}`. `ost note list` shows the ids.", printable(&clip(id, 40)));
            Failure::new("note.not_found", message)
        })
    }

    fn replace(&mut self, old: &Note, with: &str) {
        for (span, _) in self.entries().into_iter().rev().filter(|(_, note)| note == old) {
            self.0.replace_range(span, with);
        }
    }

    fn entries(&self) -> Vec<(Range<usize>, Note)> {
        let mut entries: Vec<(Range<usize>, String)> = Vec::new();
        let (mut end, mut in_note) = (0, false);
        for line in self.0.split_inclusive('\n') {
            let start = end;
            end += line.len();
            if is_layout(line) {
                in_note &= line.trim().is_empty();
                continue;
            }
            let nested = in_note && line.starts_with([' ', '\t']);
            match (item(line), entries.last_mut()) {
                (None, Some((span, text))) if nested || span.end == start => {
                    span.end = end;
                    *text += line;
                }
                (item, _) => {
                    in_note = true;
                    entries.push((start..end, item.unwrap_or(line).to_owned()));
                }
            }
        }
        entries.into_iter().map(|(span, text)| (span, Note::of(&text))).filter(|(_, note)| note.size() > 0).collect()
    }
}

fn make_room(notes: &[Note], growth: usize) -> Result<(), Failure> {
    if growth == 0 || notes.iter().map(Note::size).sum::<usize>() + growth <= NOTES_LIMIT {
        return Ok(());
    }
    let remedy = "Make room with `ost note remove` or `ost note update`.";
    Err(Failure::new("notes.full", format!("Your notes would pass {NOTES_LIMIT} characters. {remedy}")))
}
