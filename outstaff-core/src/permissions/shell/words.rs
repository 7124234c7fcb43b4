//! The value of a word, as far as it is known before the line runs.

use super::quoting::{Piece, SLOT, Script};
use super::{PARSE_COST, Shell};
use crate::permissions::paths::{CREDENTIAL, UNKNOWN};
use crate::permissions::rules::Judged;

impl Shell<'_> {
    /// Adds the arguments that a word becomes once its braces are expanded.
    pub(super) fn expand(&mut self, script: &Script, word: &str, args: &mut Vec<String>) -> Judged {
        let mut pending = vec![word.to_owned()];
        while let Some(word) = pending.pop() {
            let Some((before, choices, after)) = innermost_braces(&word) else {
                args.push(self.value(script, &word)?);
                continue;
            };
            for choice in choices.rsplit(',') {
                self.spend(word.len() + PARSE_COST)?;
                pending.push([before, choice, after].concat());
            }
        }
        Ok(())
    }

    /// A word's text, with stand-ins for what is known only at run time. Its substitutions are judged on the way.
    pub(super) fn value(&mut self, script: &Script, word: &str) -> Judged<String> {
        let mut value = String::new();
        let mut rest = word;
        let start = word.split_once("=~").filter(|(name, _)| name.chars().all(char::is_alphanumeric));
        let (name, path) = word.split_at(start.map_or(0, |(name, _)| name.len() + 1));
        if let Some(path) = path.strip_prefix('~') {
            let (user, below) = path.split_at(path.find(['/', SLOT]).unwrap_or(path.len()));
            value.extend([name, if user.is_empty() { &self.policy.home } else { UNKNOWN }]);
            rest = below;
        }
        for (index, part) in rest.split(SLOT).enumerate() {
            match part.parse().ok().filter(|_| index % 2 == 1).and_then(|slot: usize| script.slots.get(slot)) {
                Some(pieces) => self.append(pieces, &mut value)?,
                None => value.push_str(part),
            }
        }
        Ok(value)
    }

    fn append(&mut self, pieces: &[Piece], value: &mut String) -> Judged {
        for piece in pieces {
            let length = value.len();
            match piece {
                Piece::Text(text) => value.push_str(text),
                Piece::Variable(name) if is_credential(name) => value.push(CREDENTIAL),
                Piece::Variable(name) => value.push_str(self.variable(name).unwrap_or(UNKNOWN)),
                Piece::Command(script) => {
                    self.child(|shell| shell.script(script))?;
                    value.push_str(UNKNOWN);
                }
                Piece::Computed(pieces) => {
                    let mut inputs = String::new();
                    self.append(pieces, &mut inputs)?;
                    if inputs.contains(CREDENTIAL) { value.push(CREDENTIAL) } else { value.push_str(UNKNOWN) }
                }
            }
            self.spend(value.len() - length + 1)?;
        }
        Ok(())
    }

    fn variable(&self, name: &str) -> Option<&str> {
        match name {
            "HOME" => Some(&self.policy.home),
            "PWD" => Some(&self.cwd),
            "TMPDIR" => Some(&self.policy.temp_dir),
            "OUTSTAFF_SECRETS_DIR" => self.policy.secrets_dir.as_deref(),
            _ => None,
        }
    }
}

/// Splits a word around its first `{a,b}` that holds no other.
fn innermost_braces(word: &str) -> Option<(&str, &str, &str)> {
    let mut open = None;
    word.match_indices(['{', '}']).find_map(|(at, brace)| {
        let start = std::mem::replace(&mut open, (brace == "{").then_some(at)).filter(|_| brace == "}")?;
        let choices = &word[start + 1..at];
        choices.contains(',').then(|| (&word[..start], choices, &word[at + 1..]))
    })
}

/// Whether a variable's name marks it as a credential, as `GITHUB_TOKEN` does and `MAX_TOKENS` does not.
pub(in crate::permissions) fn is_credential(name: &str) -> bool {
    const MARKS: &[&str] =
        &["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY"];
    const ABOUT_ONE: &[&str] = &["FILE", "PATH", "DIR", "URL", "NAME", "ID", "COUNT", "LIMIT", "LENGTH", "TTL", "TYPE"];
    const PLAIN_KEYS: &[&str] =
        &["PUBLIC", "CACHE", "TICKET", "ISSUE", "PROJECT", "SORT", "PRIMARY", "PARTITION", "OBJECT"];
    // A one-word name in lower case is a script's own, as in `for token in …`.
    if !name.contains('_') && name.contains(char::is_lowercase) {
        return false;
    }
    let name = name.to_ascii_uppercase();
    let mut words = name.rsplit('_');
    match (words.next(), words.next()) {
        (Some(last), _) if ABOUT_ONE.contains(&last) => false,
        (Some("KEY"), Some(kind)) => !PLAIN_KEYS.contains(&kind),
        (Some("PASS" | "PAT" | "PWD"), Some(_)) => true,
        _ => name.split('_').any(|word| MARKS.iter().any(|mark| word.ends_with(mark))),
    }
}
