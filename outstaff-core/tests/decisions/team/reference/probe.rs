//! Asking the team file's own `Deserialize` what it expects at some place.
//!
//! The probe is a deserializer that leads the way there, and then fails with what it is asked for.

use std::fmt;
use std::iter::once;

use outstaff_core::team::TeamFile;
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, Deserializer, IntoDeserializer, Visitor};

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Into an option, or a value with several forms.
    Inside,
    Item,
    Value(&'static str),
    /// To a map's keys, in place of its values.
    Keys,
}

#[derive(Debug)]
pub(super) enum Expected {
    Text,
    Switch,
    Whole,
    Number,
    Nothing,
    Optional,
    TextOr,
    OneOrMany,
    List,
    /// With the name of the type that it makes.
    Map(&'static str),
    Struct(&'static str, &'static [&'static str]),
    Enum(&'static str, &'static [&'static str]),
}

pub(super) fn expected_at(path: &[Step]) -> Expected {
    TeamFile::deserialize(Probe(path)).expect_err("a probe always fails")
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Expected {}

impl de::Error for Expected {
    fn custom<T: fmt::Display>(message: T) -> Self {
        panic!("the probe lost its way: {message}")
    }
}

struct Probe<'a>(&'a [Step]);

impl Probe<'_> {
    fn further(self, here: Expected) -> Result<(Step, Self), Expected> {
        self.0.split_first().map(|(step, rest)| (*step, Self(rest))).ok_or(here)
    }

    fn entry<'de, V: Visitor<'de>>(self, here: Expected, visitor: V) -> Result<V::Value, Expected> {
        match self.further(here)? {
            (Step::Value(key), rest) => visitor.visit_map(MapDeserializer::new(once((key, rest)))),
            (_, rest) => visitor.visit_map(MapDeserializer::new(once((rest, ())))),
        }
    }
}

impl IntoDeserializer<'_, Expected> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! leaves {
    ($($expected:ident: $($method:ident)+;)+) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Expected> {
            Err(Expected::$expected)
        }
    )+)+};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Expected;

    leaves! {
        Text: deserialize_str deserialize_string deserialize_identifier;
        Switch: deserialize_bool;
        Whole: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64;
        Number: deserialize_f64;
        Nothing: deserialize_unit;
    }

    serde::forward_to_deserialize_any!(i8 i16 i32 i64 f32 char bytes byte_buf unit_struct tuple tuple_struct ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Expected> {
        panic!("the schema has no form for {}", std::any::type_name::<V::Value>())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Expected> {
        visitor.visit_some(self.further(Expected::Optional)?.1)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Expected> {
        match name {
            "$outstaff::TextOr" => visitor.visit_some(self.further(Expected::TextOr)?.1),
            "$outstaff::OneOrMany" => visitor.visit_some(self.further(Expected::OneOrMany)?.1),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Expected> {
        visitor.visit_seq(SeqDeserializer::new(once(self.further(Expected::List)?.1)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Expected> {
        self.entry(Expected::Map(std::any::type_name::<V::Value>()), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Expected> {
        self.entry(Expected::Struct(name, fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Expected> {
        let (Step::Value(variant), rest) = self.further(Expected::Enum(name, variants))? else { unreachable!() };
        visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(once((variant, rest)))))
    }
}
