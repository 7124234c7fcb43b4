//! Turns one definition into a verb's typed options and its specification, and reads options from JSON.

use serde_json::{Map, Value};

use super::{ALL, FILE_LIMIT, OptionKind, QueuePlace, StatedStatus, VerbSpec};
use crate::failure::Failure;
use crate::limits::in_units;
use crate::pull_request::MergeMethod;
use crate::text::{clip, closest, printable};
use crate::ticket::LinkKind;

/// The most bytes that one option's text may have.
pub const TEXT_LIMIT: usize = 1 << 20;

/// Declares the verbs. An option's type says what it takes and whether it is required; `as positional` puts it on the
/// command line by position.
macro_rules! verbs {
    (@positional positional) => { true };
    (@positional) => { false };
    ($(
        #[doc = $about:literal]
        $verb:ident = $name:literal [$($word:literal),+] for $audience:ident {
            $(#[doc = $option_about:literal] $option:ident $(as $positional:ident)?: $kind:ty,)*
        }
    )+) => {
        $(
            #[doc = $about]
            #[derive(Clone, Debug, PartialEq, Eq)]
            pub struct $verb {
                $(#[doc = $option_about] pub $option: $kind,)*
            }
        )+

        /// A call of a verb, with its options.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Verb {
            $(#[doc = $about] $verb($verb),)+
        }

        /// Every verb, in the order of the manual.
        pub const ALL: &[$crate::verbs::VerbSpec] = &[$($crate::verbs::VerbSpec {
            name: $name,
            words: &[$($word),+],
            about: $about.trim_ascii(),
            audience: $crate::verbs::Audience::$audience,
            options: &[$($crate::verbs::VerbOption {
                name: stringify!($option),
                about: $option_about.trim_ascii(),
                kind: <$kind as $crate::verbs::options::OptionValue>::KIND,
                required: <$kind as $crate::verbs::options::OptionValue>::ABSENT.is_none(),
                positional: verbs!(@positional $($positional)?),
            }),*],
        }),+];

        impl Verb {
            /// Reads a call from a verb's tool name and its options as a JSON object.
            pub fn parse(name: &str, options: serde_json::Value) -> Result<Self, $crate::failure::Failure> {
                let mut given = $crate::verbs::options::Given::new($crate::verbs::find(name)?, options)?;
                match name {
                    $($name => Ok(Self::$verb($verb { $($option: given.take(stringify!($option))?,)* })),)+
                    _ => unreachable!("`find` knows only these names"),
                }
            }

            /// The texts that the call puts before other people.
            pub(super) fn published(&mut self) -> Vec<&mut String> {
                use $crate::verbs::options::OptionValue;
                let mut texts = Vec::new();
                match self {
                    $(Self::$verb($verb { $($option,)* }) => {
                        $(if matches!(stringify!($option), "title" | "body" | "comment" | "say") {
                            texts.extend($option.texts());
                        })*
                    })+
                }
                texts
            }
        }
    };
}

/// The verb with this tool name.
pub fn find(name: &str) -> Result<&'static VerbSpec, Failure> {
    ALL.iter().find(|spec| spec.name == name).ok_or_else(|| {
        let choices = choose_from(name, ALL.iter().map(|spec| spec.name));
        Failure::new("verb.unknown", format!("There is no verb {}. {choices}", typed(name)))
    })
}

/// What someone typed, as a message repeats it.
pub(super) fn typed(text: &str) -> String {
    format!("`{}`", printable(&clip(text, 80)))
}

/// The remedy for a name that is not among the choices.
pub(super) fn choose_from<'a>(name: &str, choices: impl Iterator<Item = &'a str>) -> String {
    let choices: Vec<_> = choices.collect();
    match closest(name, choices.iter().copied()) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None if choices.is_empty() => "Leave it out.".to_owned(),
        None => format!("Choose from {}.", clip(&choices.join(", "), 400)),
    }
}

/// The options of one call, all of them known to its verb.
pub(super) struct Given {
    spec: &'static VerbSpec,
    values: Map<String, Value>,
}

impl Given {
    pub(super) fn new(spec: &'static VerbSpec, options: Value) -> Result<Self, Failure> {
        let values = match options {
            Value::Object(values) => values,
            Value::Null => Map::new(),
            _ => {
                return Err(Failure::new("option.invalid", "The options are not a JSON object. Send one, such as {}."));
            }
        };
        let names = || spec.options.iter().map(|option| option.name);
        if let Some(unknown) = values.keys().find(|key| names().all(|name| name != *key)) {
            let (command, choices) = (spec.command(), choose_from(unknown, names()));
            return Err(Failure::new(
                "option.unknown",
                format!("`{command}` has no option {}. {choices}", typed(unknown)),
            ));
        }
        Ok(Self { spec, values })
    }

    pub(super) fn take<T: OptionValue>(&mut self, name: &str) -> Result<T, Failure> {
        let blank = |value: &Value| value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
        let problem = |code, what: &str| Failure::new(code, format!("`{name}` of `{}` {what}.", self.spec.command()));
        match self.values.remove(name).filter(|value| !blank(value)) {
            None => T::ABSENT
                .map(|absent| absent())
                .ok_or_else(|| problem("option.missing", "is required. Give it a value")),
            Some(Value::String(text)) if text.len() > TEXT_LIMIT && T::KIND != OptionKind::File => {
                Err(problem("option.too_long", &format!("is longer than {}. Shorten it", in_units(TEXT_LIMIT))))
            }
            Some(value) => T::read(value).ok_or_else(|| {
                let wanted = T::SHAPE.map_or_else(|| wanted(T::KIND), str::to_owned);
                problem("option.invalid", &format!("must be {wanted}"))
            }),
        }
    }
}

fn wanted(kind: OptionKind) -> String {
    match kind {
        OptionKind::Text => "a string".to_owned(),
        OptionKind::Texts => "an array of strings".to_owned(),
        OptionKind::File => format!("a file's content in Base64, of at most {}; never a path", in_units(FILE_LIMIT)),
        OptionKind::Number => "a whole number".to_owned(),
        OptionKind::Switch => "true or false".to_owned(),
        OptionKind::OneOf(words) => format!("one of {}", words.join(", ")),
    }
}

/// A type that an option can have.
pub(super) trait OptionValue: serde::de::DeserializeOwned {
    const KIND: OptionKind;

    /// Makes the value of an option that was left out; `None` when it is required.
    const ABSENT: Option<fn() -> Self> = None;

    /// What a value must look like, where its kind does not say.
    const SHAPE: Option<&str> = None;

    fn read(value: Value) -> Option<Self> {
        serde_json::from_value(value).ok()
    }

    /// The free text in it.
    fn texts(&mut self) -> Vec<&mut String> {
        Vec::new()
    }
}

impl OptionValue for String {
    const KIND: OptionKind = OptionKind::Text;

    /// A model sends an id that looks like a number as one.
    fn read(value: Value) -> Option<Self> {
        match value {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn texts(&mut self) -> Vec<&mut String> {
        vec![self]
    }
}

impl OptionValue for u64 {
    const KIND: OptionKind = OptionKind::Number;
}

impl OptionValue for MergeMethod {
    const KIND: OptionKind = OptionKind::OneOf(Self::WORDS);
}

impl OptionValue for QueuePlace {
    const KIND: OptionKind = OptionKind::OneOf(Self::WORDS);
}

impl OptionValue for LinkKind {
    const KIND: OptionKind = OptionKind::OneOf(Self::WORDS);
}

impl OptionValue for StatedStatus {
    const KIND: OptionKind = OptionKind::OneOf(Self::WORDS);
}

impl OptionValue for bool {
    const KIND: OptionKind = OptionKind::Switch;
    const ABSENT: Option<fn() -> Self> = Some(Self::default);
}

impl OptionValue for Vec<String> {
    const KIND: OptionKind = OptionKind::Texts;
    const ABSENT: Option<fn() -> Self> = Some(Self::default);
}

impl<T: OptionValue> OptionValue for Option<T> {
    const KIND: OptionKind = T::KIND;
    const ABSENT: Option<fn() -> Self> = Some(Self::default);

    fn read(value: Value) -> Option<Self> {
        T::read(value).map(Some)
    }

    fn texts(&mut self) -> Vec<&mut String> {
        self.as_mut().map(T::texts).unwrap_or_default()
    }
}
