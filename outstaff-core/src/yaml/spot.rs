//! Places in a file that has been read, for checks that go beyond its types.

use super::problem::{Report, Severity};
use super::tree::{Entry, Node, Value};

/// Where a value is written, or the nearest place above it when it is not.
#[derive(Clone, Copy)]
pub(crate) struct Spot<'a> {
    node: &'a Node,
    written: bool,
    /// Whether what was read here is what the file says, and not a blank.
    sound: bool,
    report: &'a Report,
}

impl<'a> Spot<'a> {
    pub(super) fn root(node: &'a Node, report: &'a Report) -> Self {
        Self { node, written: true, sound: node.is_sound(), report }
    }

    fn child(self, node: &'a Node) -> Self {
        Self { node, sound: self.sound && node.is_sound(), ..self }
    }

    fn written_entries(self) -> impl Iterator<Item = &'a Entry> {
        self.node.entries().iter().filter(move |entry| self.written && entry.key.is_sound())
    }

    /// The value of one of a struct's keys.
    pub(crate) fn key(self, name: &str) -> Self {
        match self.written_entries().find(|entry| entry.name() == name) {
            Some(entry) => self.child(&entry.value),
            None => {
                let missing = self.node.stand_ins.borrow().iter().any(|entry| entry.name() == name);
                Self { written: false, sound: self.sound && !missing, ..self }
            }
        }
    }

    /// A map's keys, each with its own spot and its value's.
    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self, Self)> {
        self.written_entries().map(move |entry| (entry.name(), self.child(&entry.key), self.child(&entry.value)))
    }

    /// The items that were read from this list, each with its spot.
    pub(crate) fn each<T>(self, items: &[T]) -> impl Iterator<Item = (&T, Self)> {
        items.iter().zip(self.items())
    }

    /// The same, for items that are to be changed.
    pub(crate) fn each_mut<T>(self, items: &mut [T]) -> impl Iterator<Item = (&mut T, Self)> {
        items.iter_mut().zip(self.items())
    }

    fn items(self) -> impl Iterator<Item = Self> {
        let nodes = match &self.node.value {
            Value::List(nodes) if self.written => nodes.as_slice(),
            _ => &[],
        };
        nodes.iter().filter(|node| !node.is_dropped()).map(move |node| self.child(node)).chain(std::iter::repeat(self))
    }

    /// Whether the file has it.
    pub(crate) fn is_written(self) -> bool {
        self.written
    }

    /// Whether what was read here is what the file says.
    pub(crate) fn is_sound(self) -> bool {
        self.sound
    }

    /// Whether that is also so for each of its keys and items, so that what seems absent really is.
    pub(crate) fn is_whole(self) -> bool {
        self.sound
            && match &self.node.value {
                _ if !self.written => true,
                Value::List(items) => items.iter().all(Node::is_sound),
                _ => self.node.entries().iter().all(|entry| entry.key.is_sound() && entry.value.is_sound()),
            }
    }

    /// The scalar, as it is spelled.
    pub(crate) fn text(self) -> Option<&'a str> {
        self.node.text().filter(|_| self.written)
    }

    /// Its line.
    pub(crate) fn line(self) -> usize {
        self.node.span.line
    }

    /// Reports an error here, unless the value has had a report already.
    pub(crate) fn error(self, code: &'static str, message: impl FnOnce() -> String) {
        self.add(Severity::Error, code, message);
    }

    /// Reports a warning here, unless the value has had a report already.
    pub(crate) fn warning(self, code: &'static str, message: impl FnOnce() -> String) {
        self.add(Severity::Warning, code, message);
    }

    fn add(self, severity: Severity, code: &'static str, message: impl FnOnce() -> String) {
        if self.sound {
            self.report.add(severity, self.node.span, code, message);
        }
    }
}
