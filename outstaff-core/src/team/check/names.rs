//! The shapes of names that become paths, variables and refs, and the rule that each is used once.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Component, Path};

use crate::yaml::{Spot, quoted};

const LONGEST_NAME: usize = 64;

/// A rule for one kind of name.
pub(crate) struct Shape {
    first: fn(char) -> bool,
    rest: fn(char) -> bool,
    pub(crate) in_words: &'static str,
}

/// Safe in a path, a URL and, in capitals, a variable's name.
pub(crate) const SLUG: Shape = Shape {
    first: |c| c.is_ascii_lowercase() || c.is_ascii_digit(),
    rest: |c| matches!(c, '-' | '_'),
    in_words: "small letters, digits, `-` and `_`, starting with a letter or digit",
};

/// What code hosts allow, less what could be taken for an option or a hidden file.
pub(super) const REPO_NAME: Shape = Shape {
    first: |c| c.is_ascii_alphanumeric(),
    rest: |c| matches!(c, '-' | '_' | '.'),
    in_words: "letters, digits, `-`, `_` and `.`, starting with a letter or digit",
};

pub(super) const VARIABLE: Shape = Shape {
    first: |c| c.is_ascii_alphabetic() || c == '_',
    rest: |c| c.is_ascii_digit(),
    in_words: "letters, digits and `_`, not starting with a digit",
};

impl Shape {
    pub(crate) fn fits(&self, name: &str) -> bool {
        name.len() <= LONGEST_NAME
            && name.starts_with(self.first)
            && name.chars().all(|c| (self.first)(c) || (self.rest)(c))
    }

    /// Reports a name that does not fit. `what` is its use: "a handle".
    pub(super) fn check(&self, name: impl AsRef<str>, what: &str, code: &'static str, at: Spot<'_>) {
        if !self.fits(name.as_ref()) {
            at.error(code, || format!("{} cannot be {what}: use up to {LONGEST_NAME} {}", quoted(name), self.in_words));
        }
    }
}

/// Where each name was first used.
pub(super) struct Taken<K>(HashMap<K, usize>);

impl<K: Eq + Hash> Taken<K> {
    pub(super) fn new() -> Self {
        Self(HashMap::new())
    }

    pub(super) fn has(&self, name: &K) -> bool {
        self.0.contains_key(name)
    }

    /// Takes the name, and says whether it was free. If not, reports that in words made from the line of its first use.
    pub(super) fn claim(
        &mut self,
        name: K,
        at: Spot<'_>,
        code: &'static str,
        message: impl FnOnce(usize) -> String,
    ) -> bool {
        if let Some(&first) = self.0.get(&name) {
            at.error(code, || message(first));
            return false;
        }
        if at.is_sound() {
            self.0.insert(name, at.line());
        }
        true
    }
}

pub(super) fn not_blank(text: &str, key: &str, at: Spot<'_>) {
    if text.trim().is_empty() {
        at.error("schema.invalid_value", || format!("`{key}` cannot be blank"));
    }
}

/// For text that goes into headers, commits and one-line listings.
pub(crate) fn one_line(text: &str, key: &str, at: Spot<'_>) {
    if text.contains(char::is_control) {
        at.error("schema.invalid_value", || format!("`{key}` must be one line, with no control characters"));
    } else {
        not_blank(text, key, at);
    }
}

pub(super) fn address(url: &str, schemes: [&str; 2], at: Spot<'_>) {
    let reachable = url.split_once("://").is_some_and(|(scheme, rest)| schemes.contains(&scheme) && !rest.is_empty());
    if !reachable || url.contains(char::is_whitespace) {
        let [safe, plain] = schemes;
        at.error("schema.invalid_value", || {
            format!("`url` must be an address that starts with {safe}:// or {plain}://")
        });
    }
}

/// Whether a path stays below the folder that it starts from.
pub(super) fn stays_inside(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Whether git takes this for the name of a branch.
pub(in crate::team) fn is_branch(name: &str) -> bool {
    !name.starts_with('-')
        && !name.ends_with('.')
        && !matches!(name, "@" | "HEAD")
        && !name.contains("..")
        && !name.contains("@{")
        && !name.contains(|c: char| c.is_control() || c.is_whitespace() || "~^:?*[\\".contains(c))
        && name.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock"))
}
