//! A serde deserializer over the tree, which gets past every fault.
//!
//! A visitor that fails is used up, so a fault cannot be skipped where it arises. It is reported there, the node is
//! marked, and the nearest value whose type is known is read again. That is rarely more than the node itself, so
//! a file full of faults takes little longer than a sound one.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IntoDeserializer, Visitor};

use super::access::{Entries, Items, Variant};
use super::fault::{Fault, can_be_written};
use super::problem::{Report, meant, quoted};
use super::shapes::{ONE_OR_MANY, TEXT_OR};
use super::switch;
use super::tree::{Health, Node, Value};

/// What a message calls a node.
#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    File,
    ValueOf(&'a str),
    ItemOf(&'a Name<'a>),
    KeyIn(&'a Name<'a>),
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File => f.write_str("the file"),
            Self::ValueOf(key) => f.write_str(&quoted(key)),
            Self::ItemOf(list) => write!(f, "an entry of {list}"),
            Self::KeyIn(map) => write!(f, "a key in {map}"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub node: &'a Node,
    pub name: Name<'a>,
    pub report: &'a Report,
}

impl<'a> Reader<'a> {
    /// The node as a `T`, or a blank `T` if it is at fault; `None` if there is no such blank.
    pub(super) fn read<'de, T: Deserialize<'de>>(self) -> Option<T> {
        while !self.node.is_dropped() {
            if let Ok(value) = self.settle(T::deserialize(self)) {
                return Some(value);
            }
        }
        None
    }

    /// What is written; `None` for a blank.
    fn value(self) -> Option<&'a Value> {
        self.node.is_sound().then_some(&self.node.value)
    }

    /// The scalar as `parse` reads it, and the default for a blank.
    fn scalar<T: Default>(self, expected: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T, Fault> {
        if self.value().is_none() {
            return Ok(T::default());
        }
        self.node.text().and_then(parse).ok_or_else(|| Fault::WrongType(expected.to_owned()))
    }

    fn list<'de, V: Visitor<'de>>(self, items: &[Node], visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(Items { list: self, rest: items.iter() })
    }

    fn map<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let written = match self.value() {
            Some(Value::Map(entries)) => entries.as_slice(),
            Some(Value::Nothing) | None => &[],
            Some(_) => return Err(Fault::WrongType("a map of keys and values".to_owned())),
        };
        let stand_ins = self.node.stand_ins.borrow().clone();
        let rest = written.iter().chain(stand_ins.iter().map(|entry| &**entry));
        visitor.visit_map(Entries { map: self, rest, current: None })
    }

    fn refuse_unknown_keys(self, fields: &'static [&'static str]) {
        let entries = if self.node.is_sound() { self.node.entries() } else { &[] };
        let known = || fields.iter().copied().filter(|field| can_be_written(field));
        for entry in entries.iter().filter(|entry| !entry.is_dropped() && known().all(|field| field != entry.name())) {
            let key = Reader { node: &entry.key, name: Name::KeyIn(&self.name), ..self };
            key.complain(&Fault::UnknownWord(entry.name().to_owned(), fields));
            let free = |field: &&str| entries.len() <= 2 * fields.len() && entries.iter().all(|e| e.name() != *field);
            match meant(entry.name(), known()).filter(free) {
                Some(field) => entry.meant.set(Some(field)),
                None => entry.key.health.set(Health::Dropped),
            }
        }
    }

    fn any<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value() {
            None | Some(Value::Nothing) => visitor.visit_unit(),
            Some(Value::List(items)) => self.list(items, visitor),
            Some(Value::Map(_)) => self.map(visitor),
            Some(Value::Scalar { text, plain: false }) => visitor.visit_str(text),
            Some(Value::Scalar { text, plain: true }) => match (text.as_str(), text.parse::<serde_json::Number>()) {
                ("true" | "True" | "TRUE", _) => visitor.visit_bool(true),
                ("false" | "False" | "FALSE", _) => visitor.visit_bool(false),
                (_, Ok(number)) => match (number.as_u64(), number.as_i64()) {
                    (Some(whole), _) => visitor.visit_u64(whole),
                    (_, Some(whole)) => visitor.visit_i64(whole),
                    _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
                },
                (text, Err(_)) => visitor.visit_str(text),
            },
        }
    }
}

macro_rules! scalars {
    ($($method:ident => $visit:ident($expected:expr, $parse:expr),)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.settle(self.scalar($expected, $parse).and_then(|value| visitor.$visit(value)))
        }
    )+};
}

fn number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn finite(text: &str) -> Option<f64> {
    number(text).filter(|number: &f64| number.is_finite())
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    scalars! {
        deserialize_bool => visit_bool("`true` or `false`", switch),
        deserialize_u8 => visit_u8("a whole number from 0 to 255", number),
        deserialize_u16 => visit_u16("a whole number from 0 to 65535", number),
        deserialize_u32 => visit_u32("a whole number from 0 to 4294967295", number),
        deserialize_u64 => visit_u64("a whole number from 0", number),
        deserialize_i8 => visit_i64("a whole number", number),
        deserialize_i16 => visit_i64("a whole number", number),
        deserialize_i32 => visit_i64("a whole number", number),
        deserialize_i64 => visit_i64("a whole number", number),
        deserialize_f32 => visit_f64("a number", finite),
        deserialize_f64 => visit_f64("a number", finite),
        deserialize_char => visit_str("one character", Some),
        deserialize_str => visit_str("text", Some),
        deserialize_string => visit_str("text", Some),
        deserialize_identifier => visit_str("text", Some),
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.settle(self.any(visitor))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.settle(match self.value() {
            None | Some(Value::Nothing) => visitor.visit_none(),
            Some(_) => visitor.visit_some(self),
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Fault> {
        self.settle(match (name, self.value()) {
            (TEXT_OR, Some(Value::Scalar { text, .. })) => visitor.visit_str(text),
            (ONE_OR_MANY, Some(Value::Scalar { .. } | Value::Map(_))) => {
                self.list(std::slice::from_ref(self.node), visitor)
            }
            (TEXT_OR | ONE_OR_MANY, _) => visitor.visit_some(self),
            _ => visitor.visit_newtype_struct(self),
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.settle(match self.value() {
            Some(Value::List(items)) => self.list(items, visitor),
            Some(Value::Nothing) | None => self.list(&[], visitor),
            Some(_) => Err(Fault::WrongType("a list".to_owned())),
        })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.settle(self.map(visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.refuse_unknown_keys(fields);
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let choices = || variants.join(", ");
        self.settle(match self.value() {
            None => visitor.visit_enum(variants.first().copied().unwrap_or_default().into_deserializer()),
            Some(Value::Scalar { .. }) => visitor.visit_enum(Variant::Word(self)),
            Some(Value::Map(entries)) => match entries.as_slice() {
                [only] if only.is_dropped() => Err(Fault::Spoiled),
                [only] => visitor.visit_enum(Variant::Keyed(self, only)),
                _ => Err(Fault::Refused(format!("it must be exactly one of {}", choices()))),
            },
            Some(_) => Err(Fault::WrongType(format!("one of {}", choices()))),
        })
    }
}
