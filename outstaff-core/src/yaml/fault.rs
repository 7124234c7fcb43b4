//! What serde's types say when they refuse a value, and how reading gets past it.

use std::fmt::Display;
use std::rc::Rc;

use serde::de::{Expected, Unexpected};

use super::problem::{quoted, suggest};
use super::reader::{Name, Reader};
use super::tree::{Entry, Value};

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("it must be {0}")]
    WrongType(String),
    #[error("`{0}` is missing")]
    Missing(&'static str),
    #[error("`{0}` is unknown")]
    UnknownWord(String, &'static [&'static str]),
    #[error("{0}")]
    Refused(String),
    /// A part of the value, which was already reported, cannot be done without.
    #[error("a part of it is at fault")]
    Spoiled,
    /// A fault was reported and the tree changed to get past it: whoever knows the type reads again.
    #[error("it must be read again")]
    Again,
}

impl serde::de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::Refused(message.to_string())
    }

    fn invalid_type(_found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::WrongType(expected.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing(field)
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::Refused(format!("`{field}` is given twice, under different names; keep one of the two"))
    }

    fn unknown_variant(found: &str, expected: &'static [&'static str]) -> Self {
        Self::UnknownWord(found.to_owned(), expected)
    }

    fn unknown_field(found: &str, expected: &'static [&'static str]) -> Self {
        Self::UnknownWord(found.to_owned(), expected)
    }
}

impl Reader<'_> {
    /// Lays a fault at this node: reports it, and changes the node so that the next reading gets further.
    pub(super) fn settle<T>(self, outcome: Result<T, Fault>) -> Result<T, Fault> {
        outcome.map_err(|fault| {
            match fault {
                Fault::Again => {}
                Fault::Missing(key) if self.node.stand_ins.borrow().iter().all(|entry| entry.name() != key) => {
                    // A key that is written but could not be read has had its report.
                    if !self.node.entries().iter().any(|entry| entry.name() == key && entry.is_dropped()) {
                        self.complain(&fault);
                    }
                    self.node.stand_ins.borrow_mut().push(Rc::new(Entry::stand_in(key, self.node.span)));
                }
                Fault::Missing(_) | Fault::Spoiled => self.node.worsen(),
                Fault::WrongType(_) | Fault::UnknownWord(..) | Fault::Refused(_) => {
                    self.complain(&fault);
                    self.node.worsen();
                }
            }
            Fault::Again
        })
    }

    pub(super) fn complain(self, fault: &Fault) {
        if !self.node.is_sound() {
            return;
        }
        let name = self.name;
        let code = match (fault, name) {
            (Fault::WrongType(_), _) => "schema.wrong_type",
            (Fault::Missing(_), _) => "schema.missing_key",
            (Fault::UnknownWord(..), Name::KeyIn(_)) => "schema.unknown_key",
            _ => "schema.invalid_value",
        };
        self.report.error(self.node.span, code, || match fault {
            Fault::WrongType(expected) => match &self.node.value {
                Value::Nothing => format!("{name} has no value; it must be {expected}"),
                Value::Scalar { text, .. } => format!("{name} must be {expected}, not {}", quoted(text)),
                Value::List(_) => format!("{name} must be {expected}, not a list"),
                Value::Map(_) => format!("{name} must be {expected}, not a map"),
            },
            Fault::Missing(key) => format!("{name} needs the key `{key}`"),
            Fault::UnknownWord(found, choices) => {
                let advice = suggest(found, choices.iter().copied().filter(|choice| can_be_written(choice)));
                match name {
                    Name::KeyIn(map) => format!("{map} has no key {}; {advice}", quoted(found)),
                    _ => format!("{name} cannot be {}; {advice}", quoted(found)),
                }
            }
            _ => format!("{name} is not valid: {fault}"),
        });
    }
}

/// A field whose name starts with `$` is for the program to fill in.
pub(super) fn can_be_written(field: &str) -> bool {
    !field.starts_with('$')
}
