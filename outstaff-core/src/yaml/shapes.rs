//! Values that may be written in more than one shape.
//!
//! `#[serde(untagged)]` would lose both the place of a fault and a number's spelling. These ask the reader in this
//! module for the shape instead, by a reserved newtype name; with any other format they go through a JSON value.

use std::fmt;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error, SeqAccess, Visitor, value::SeqAccessDeserializer};
use serde_json::Value;

/// The reader answers with `visit_str` for a scalar, and `visit_some` for anything else.
pub(super) const TEXT_OR: &str = "$outstaff::TextOr";

/// The reader answers with `visit_seq` for one item, and `visit_some` for a list.
pub(super) const ONE_OR_MANY: &str = "$outstaff::OneOrMany";

/// A value with a short form and a full one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TextOr<T> {
    /// A scalar, as it was spelled.
    Text(String),
    /// Anything else.
    Full(T),
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let from_json = |value| match value {
            Value::String(text) => Ok(Self::Text(text)),
            Value::Bool(_) | Value::Number(_) => Ok(Self::Text(value.to_string())),
            Value::Null => T::deserialize(Value::Object(Default::default())).map(Self::Full),
            _ => T::deserialize(value).map(Self::Full),
        };
        deserializer.deserialize_newtype_struct(TEXT_OR, Shape { from_json })
    }
}

/// For `deserialize_with`: reads a list, or one item standing for a list of one.
pub fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let from_json = |value| match value {
        Value::Array(_) => Vec::deserialize(value).map(TextOr::Full),
        _ => T::deserialize(value).map(|item| TextOr::Full(vec![item])),
    };
    match deserializer.deserialize_newtype_struct(ONE_OR_MANY, Shape { from_json })? {
        TextOr::Full(items) => Ok(items),
        TextOr::Text(_) => Err(D::Error::custom("expected a list")),
    }
}

struct Shape<T> {
    from_json: fn(Value) -> serde_json::Result<TextOr<T>>,
}

impl<'de, T: DeserializeOwned> Visitor<'de> for Shape<T> {
    type Value = TextOr<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(TextOr::Text(text.to_owned()))
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        T::deserialize(deserializer).map(TextOr::Full)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        self.visit_some(SeqAccessDeserializer::new(items))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        (self.from_json)(Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
