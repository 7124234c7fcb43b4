//! What is wrong with a file, and where.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::tree::Span;
use crate::text::{clip, closest, printable};

/// Of each severity. Nobody reads more, and each may cost a search for what was meant.
pub(crate) const MOST_PROBLEMS: usize = 500;

/// How many choices are searched for what was meant, and how many are listed.
const MOST_SEARCHED: usize = 1024;
const MOST_CHOICES: usize = 32;

words! {
    /// How much a problem matters.
    pub enum Severity {
        /// The file cannot be used.
        Error = "error",
        /// It can, but may not do what was meant.
        Warning = "warning",
    }
}

/// Something that is wrong with a file. Problems sort by their place in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for its kind, such as `schema.unknown_key`.
    pub code: &'static str,
    /// The cause and the remedy, on one line that is safe to print.
    pub message: String,
    /// How many characters are at fault.
    #[serde(skip)]
    pub(super) length: usize,
}

impl Problem {
    /// A problem with a file as a whole, such as that it cannot be read.
    pub fn of_file(severity: Severity, code: &'static str, message: &str) -> Self {
        Self::error_at("", 0..0, code, message).with_severity(severity)
    }

    /// An error in these bytes of a text that is not YAML.
    pub(crate) fn error_at(text: &str, bytes: std::ops::Range<usize>, code: &'static str, message: &str) -> Self {
        let before = &text[..bytes.start];
        Self {
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
            severity: Severity::Error,
            code,
            message: one_line(message),
            length: text[bytes].chars().count(),
        }
    }

    pub(crate) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}

fn one_line(message: &str) -> String {
    printable(&clip(message, 1000)).replace(['\n', '\t'], " ")
}

/// `3:5: error[schema.unknown_key]: …`
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}[{}]: {}", self.line, self.column, self.severity, self.code, self.message)
    }
}

/// The problems found so far. One that is found again, through an alias or on a second reading, counts once.
#[derive(Default)]
pub(super) struct Report([RefCell<BTreeSet<Problem>>; 2]);

impl Report {
    pub(super) fn add(&self, severity: Severity, span: Span, code: &'static str, message: impl FnOnce() -> String) {
        let mut found = self.0[severity as usize].borrow_mut();
        // One map can lack several keys. Any other repeat is known before its words, which can be costly, are found.
        let place = Problem { line: span.line, column: span.column, severity, code, message: String::new(), length: 0 };
        let same = |known: &Problem| (known.line, known.column, known.code) == (span.line, span.column, code);
        if !code.contains(".missing_") && found.range(&place..).next().is_some_and(same) {
            return;
        }
        let (code, message) = match found.len() {
            ..MOST_PROBLEMS => (code, one_line(&message())),
            MOST_PROBLEMS => ("file.too_many_problems", format!("further {severity}s are not listed; fix these first")),
            _ => return,
        };
        found.insert(Problem { code, message, length: span.length, ..place });
    }

    pub(super) fn error(&self, span: Span, code: &'static str, message: impl FnOnce() -> String) {
        self.add(Severity::Error, span, code, message);
    }

    pub(super) fn finish(self) -> Vec<Problem> {
        let [mut errors, mut warnings] = self.0.map(RefCell::into_inner);
        errors.append(&mut warnings);
        errors.into_iter().collect()
    }
}

/// Text from a file, fit to stand in a message.
pub(crate) fn quoted(text: impl AsRef<str>) -> String {
    format!("`{}`", clip(text.as_ref(), 60))
}

/// The choice that `typed` is most likely a slip for.
pub(crate) fn meant<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    closest(typed, choices.into_iter().take(MOST_SEARCHED))
}

/// The end of a message about an unknown name: what was probably meant, or else what there is to choose from.
pub(crate) fn suggest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    if let Some(meant) = meant(typed, choices.iter().copied()) {
        return format!("did you mean {}?", quoted(meant));
    }
    let listed = choices[..choices.len().min(MOST_CHOICES)].join(", ");
    match choices.len() {
        0 => "there is none to choose from".to_owned(),
        1 => format!("the only choice is {listed}"),
        2..=MOST_CHOICES => format!("the choices are {listed}"),
        more => format!("the choices are {listed} and {} more", more - MOST_CHOICES),
    }
}
