//! Options whose text has a shape of its own.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::OptionKind;
use super::options::OptionValue;
use crate::pull_request::Place;

/// The most bytes that a file in an option may have.
pub const FILE_LIMIT: usize = 5 << 20;

/// A file, sent as its content in Base64. No verb takes a path: a process of the caller's reads the file, with the
/// caller's own rights, so that neither the agent nor the office can be made to read what the caller may not.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct FileContent(pub Vec<u8>);

impl FileContent {
    /// As an option's value.
    pub fn encoded(&self) -> String {
        BASE64_STANDARD.encode(&self.0)
    }
}

impl TryFrom<String> for FileContent {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).ok().filter(|bytes| bytes.len() <= FILE_LIMIT).map(Self).ok_or("not a file")
    }
}

impl OptionValue for FileContent {
    const KIND: OptionKind = OptionKind::File;
}

/// A review's comment on a line, written `PATH:LINE:TEXT`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct LineComment {
    /// The line.
    pub place: Place,
    /// What it says.
    pub text: String,
}

impl TryFrom<String> for LineComment {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        // A path may hold colons too, so the line is the first number between two.
        let comment = written.match_indices(':').find_map(|(at, _)| {
            let (line, text) = written[at + 1..].split_once(':')?;
            let place = Place { path: written[..at].to_owned(), line: Some(line.parse().ok()?) };
            Some(Self { place, text: text.trim().to_owned() })
        });
        comment
            .filter(|it| !it.place.path.is_empty() && it.place.line != Some(0) && !it.text.is_empty())
            .ok_or("not a comment on a line")
    }
}

impl OptionValue for Vec<LineComment> {
    const KIND: OptionKind = OptionKind::Texts;
    const ABSENT: Option<fn() -> Self> = Some(Self::default);
    const SHAPE: Option<&str> = Some("a list of PATH:LINE:TEXT, such as `src/cart.rs:12:This can overflow`");

    fn texts(&mut self) -> Vec<&mut String> {
        self.iter_mut().map(|comment| &mut comment.text).collect()
    }
}

/// A value for a ticket's number field, written `NAME=NUMBER`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct NumberField {
    /// The field.
    pub name: String,
    /// Its value, which is finite.
    pub value: f64,
}

impl Eq for NumberField {}

impl TryFrom<String> for NumberField {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let field = written
            .rsplit_once('=')
            .and_then(|(name, value)| Some(Self { name: name.trim().to_owned(), value: value.trim().parse().ok()? }));
        field.filter(|it| !it.name.is_empty() && it.value.is_finite()).ok_or("not a number field")
    }
}

impl OptionValue for Vec<NumberField> {
    const KIND: OptionKind = OptionKind::Texts;
    const ABSENT: Option<fn() -> Self> = Some(Self::default);
    const SHAPE: Option<&str> = Some("a list of NAME=NUMBER, such as `estimate=3`");
}
