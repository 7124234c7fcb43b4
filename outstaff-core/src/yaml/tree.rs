//! A document as a tree that knows its positions, and what reading it has found out.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use smol_str::SmolStr;

/// A stretch of one line. All three count characters, and the first two start at 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub line: usize,
    pub column: usize,
    pub length: usize,
}

impl Span {
    pub(super) const START: Self = Self { line: 1, column: 1, length: 1 };
}

/// How a node is read. It only ever gets worse, which is why reading again and again comes to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Health {
    /// As it is written.
    Sound,
    /// It is at fault, and reads as the emptiest value of whatever type is asked for.
    Blank,
    /// Its type has no such value, so it is left out of its list or map.
    Dropped,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Nothing,
    /// Only a `plain` scalar, one without quotes, can be taken for a number or a switch unasked.
    Scalar {
        text: SmolStr,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub span: Span,
    pub value: Value,
    pub health: Cell<Health>,
    /// A blank for each required key that it lacks.
    pub stand_ins: RefCell<Vec<Rc<Entry>>>,
}

impl Node {
    pub(super) fn new(span: Span, value: Value) -> Self {
        Self { span, value, health: Cell::new(Health::Sound), stand_ins: RefCell::default() }
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Value::Scalar { text, .. } = &self.value { Some(text) } else { None }
    }

    pub(super) fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.health.get() == Health::Sound
    }

    pub(super) fn is_dropped(&self) -> bool {
        self.health.get() == Health::Dropped
    }

    pub(super) fn worsen(&self) {
        self.health.set(if self.is_sound() { Health::Blank } else { Health::Dropped });
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// A scalar.
    pub key: Node,
    pub value: Node,
    /// The key that a misspelled one is read as, so that what is under it is checked too.
    pub meant: Cell<Option<&'static str>>,
}

impl Entry {
    pub(super) fn new(key: Node, value: Node) -> Self {
        Self { key, value, meant: Cell::new(None) }
    }

    pub(super) fn stand_in(name: &'static str, span: Span) -> Self {
        let key = Node::new(span, Value::Scalar { text: SmolStr::new_static(name), plain: true });
        let value = Node::new(span, Value::Nothing);
        value.worsen();
        Self::new(key, value)
    }

    pub(super) fn name(&self) -> &str {
        self.meant.get().or(self.key.text()).unwrap_or_default()
    }

    pub(super) fn is_dropped(&self) -> bool {
        !self.key.is_sound() || self.value.is_dropped()
    }
}
