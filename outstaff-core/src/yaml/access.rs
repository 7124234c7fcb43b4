//! The parts of lists, maps and enums, as serde asks for them.
//!
//! serde's own collections and derived types ask by type (`next_element`, `next_value`), which lets a part be read
//! again on the spot. Whoever asks with a seed gets the fault, and is itself read again.

use serde::de::{Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::fault::Fault;
use super::reader::{Name, Reader};
use super::tree::{Entry, Node};

impl Reader<'_> {
    fn seed<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        self.settle(seed.deserialize(self))
    }

    fn item<'a>(&'a self, node: &'a Node) -> Reader<'a> {
        // One value that stands for a list of one goes by the list's name.
        let name = if std::ptr::eq(node, self.node) { self.name } else { Name::ItemOf(&self.name) };
        Reader { node, name, report: self.report }
    }

    fn key_of<'a>(&'a self, entry: &'a Entry) -> Reader<'a> {
        Reader { node: &entry.key, name: Name::KeyIn(&self.name), report: self.report }
    }

    fn value_of<'a>(&'a self, entry: &'a Entry) -> Reader<'a> {
        Reader { node: &entry.value, name: Name::ValueOf(entry.name()), report: self.report }
    }

    /// Reads an entry's key, as what was meant if it is misspelled.
    fn key_seed<'de, S: DeserializeSeed<'de>>(&self, entry: &Entry, seed: S) -> Result<S::Value, Fault> {
        match entry.meant.get() {
            Some(field) => seed.deserialize(serde::de::value::StrDeserializer::new(field)),
            None => self.key_of(entry).seed(seed),
        }
    }
}

pub(super) struct Items<'a> {
    pub list: Reader<'a>,
    pub rest: std::slice::Iter<'a, Node>,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, Fault> {
        Ok(self.rest.find_map(|node| self.list.item(node).read()))
    }

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.rest.find(|node| !node.is_dropped()).map(|node| self.list.item(node).seed(seed)).transpose()
    }
}

pub(super) struct Entries<'a, I> {
    pub map: Reader<'a>,
    pub rest: I,
    pub current: Option<&'a Entry>,
}

impl<'a, I: Iterator<Item = &'a Entry>> Entries<'a, I> {
    fn advance(&mut self) -> Option<&'a Entry> {
        self.current = self.rest.find(|entry| !entry.is_dropped());
        self.current
    }

    fn value(&self) -> Result<Reader<'_>, Fault> {
        self.current.map(|entry| self.map.value_of(entry)).ok_or(Fault::Spoiled)
    }
}

impl<'de, 'a, I: Iterator<Item = &'a Entry>> MapAccess<'de> for Entries<'a, I> {
    type Error = Fault;

    fn next_key<K: Deserialize<'de>>(&mut self) -> Result<Option<K>, Fault> {
        while let Some(entry) = self.advance() {
            match self.map.key_seed(entry, std::marker::PhantomData) {
                Err(Fault::Again) => {}
                outcome => return outcome.map(Some),
            }
        }
        Ok(None)
    }

    fn next_value<V: Deserialize<'de>>(&mut self) -> Result<V, Fault> {
        self.value()?.read().ok_or(Fault::Again)
    }

    fn next_entry<K: Deserialize<'de>, V: Deserialize<'de>>(&mut self) -> Result<Option<(K, V)>, Fault> {
        while let Some(key) = self.next_key()? {
            if let Some(value) = self.value()?.read() {
                return Ok(Some((key, value)));
            }
        }
        Ok(None)
    }

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.advance().map(|entry| self.map.key_seed(entry, seed)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.value()?.seed(seed)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Variant<'a> {
    /// `word`
    Word(Reader<'a>),
    /// `{ word: value }`
    Keyed(Reader<'a>, &'a Entry),
}

impl Variant<'_> {
    fn value(&self) -> Result<Reader<'_>, Fault> {
        match self {
            Self::Keyed(map, entry) => Ok(map.value_of(entry)),
            Self::Word(word) => {
                let word = word.node.text().unwrap_or_default();
                Err(Fault::Refused(format!("`{word}` is a key, and needs a value: `{word}: …`")))
            }
        }
    }
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        let variant = match self {
            Self::Word(word) => word.seed(seed)?,
            Self::Keyed(map, entry) => map.key_seed(entry, seed)?,
        };
        Ok((variant, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        match self {
            Self::Word(_) => Ok(()),
            Self::Keyed(..) => Err(Fault::WrongType("one word".to_owned())),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        self.value()?.seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _length: usize, visitor: V) -> Result<V::Value, Fault> {
        self.value()?.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Fault> {
        self.value()?.deserialize_struct("", fields, visitor)
    }
}
