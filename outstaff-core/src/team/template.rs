//! Instructions with `{{variables}}` in them.

use std::fmt;
use std::str::FromStr;

use crate::text::{clip, closest};

words! {
    /// What may stand between `{{` and `}}`.
    pub enum Variable {
        /// The ticket's key.
        Ticket = "ticket",
        /// The title of the ticket or pull request.
        Title = "title",
        /// The pull request, as `shop#4`.
        Pr = "pr",
        /// Who caused the event.
        Actor = "actor",
        /// Who is woken, or acts.
        Person = "person",
        /// What the event is about.
        Subject = "subject",
        /// The event's type.
        Event = "event",
        /// The ticket's status.
        Status = "status",
        /// Who has the ticket.
        Assignee = "assignee",
        /// Who asked for the work.
        Requester = "requester",
        /// The branch that the pull request merges into.
        Base = "base",
        /// What the policy has to add, such as the names of failed checks.
        Detail = "detail",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    Value(Variable),
}

/// Text with variables, all of them known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(Vec<Piece>);

serde_as_text!(Template);

impl Template {
    /// The text with each variable's value in its place. Values are never expanded again.
    pub fn render(&self, mut value: impl FnMut(Variable) -> String) -> String {
        self.0.iter().fold(String::new(), |text, piece| match piece {
            Piece::Text(literal) => text + literal,
            Piece::Value(variable) => text + &value(*variable),
        })
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut rest: &str) -> Result<Self, String> {
        let (mut pieces, mut unknown) = (Vec::new(), Vec::new());
        while let Some((before, after)) = rest.split_once("{{") {
            let (name, after) = after.split_once("}}").ok_or("a `{{` is never closed with `}}`")?;
            match name.trim().parse() {
                Ok(variable) => pieces.extend([Piece::Text(before.to_owned()), Piece::Value(variable)]),
                Err(_) => unknown.push(name.trim()),
            }
            rest = after;
        }
        pieces.push(Piece::Text(rest.to_owned()));
        if unknown.is_empty() { Ok(Self(pieces)) } else { Err(unknown_variables(&unknown)) }
    }
}

fn unknown_variables(names: &[&str]) -> String {
    let describe = |name: &&str| match closest(name, Variable::WORDS.iter().copied()) {
        Some(meant) => format!("`{{{{{name}}}}}` (did you mean `{{{{{meant}}}}}`?)"),
        None => format!("`{{{{{}}}}}`", clip(name, 40)),
    };
    let named: Vec<String> = names.iter().take(Variable::ALL.len()).map(describe).collect();
    format!("there is no variable {}; the variables are {}", named.join(" or "), Variable::WORDS.join(", "))
}

/// As a team file writes it.
impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(|variable| format!("{{{{{variable}}}}}")))
    }
}
