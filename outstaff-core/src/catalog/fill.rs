//! Fills in the variables of roles and processes.

use std::borrow::Cow;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, Value};

use super::Catalog;
use super::role::{role_at, split};
use super::tags::excess;
use crate::adapter::PortKind;
use crate::round::Home;
use crate::team::{Person, Team};
use crate::work::WorkKind;

/// Bounds a text that includes itself, or loops.
const DEEPEST: usize = 100;
const MOST_STEPS: u64 = 100_000;

/// Whom a text is for.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub(crate) team: &'a Team,
    pub(crate) person: &'a Person,
    pub(crate) home: &'a Home,
}

/// What a process can know of its round, each value fit to stand in a prompt. What does not apply is empty.
#[derive(Default)]
pub(crate) struct RoundFacts {
    pub(crate) ticket: String,
    pub(crate) pr: String,
    pub(crate) repo: String,
    pub(crate) branch: String,
    pub(crate) default_branch: String,
    pub(crate) worktree: bool,
}

/// The variables of every text, in the order of [`Setting::values`].
pub(super) const OF_PERSON: [&str; 8] =
    ["name", "handle", "team", "product", "profile", "work_dir", "has_tracker", "has_docs"];

/// The further variables of a process, in the order of [`RoundFacts::values`].
pub(super) const OF_ROUND: [&str; 7] = ["kind", "ticket", "pr", "repo", "branch", "default_branch", "worktree"];

impl Setting<'_> {
    pub(super) fn values(self) -> impl Iterator<Item = (&'static str, Value)> {
        let Self { team, person, home } = self;
        OF_PERSON.into_iter().zip::<[Value; OF_PERSON.len()]>([
            person.name.as_str().into(),
            person.handle.as_str().into(),
            team.team.name.as_str().into(),
            team.team.product.as_deref().unwrap_or_default().into(),
            team.profile(person).as_str().into(),
            home.work().display().to_string().into(),
            team.has(PortKind::Tracker).into(),
            team.has(PortKind::Knowledge).into(),
        ])
    }
}

impl RoundFacts {
    fn values(self, kind: WorkKind) -> impl Iterator<Item = (&'static str, Value)> {
        OF_ROUND.into_iter().zip::<[Value; OF_ROUND.len()]>([
            kind.as_str().into(),
            self.ticket.into(),
            self.pr.into(),
            self.repo.into(),
            self.branch.into(),
            self.default_branch.into(),
            self.worktree.into(),
        ])
    }
}

pub(super) fn process_file(kind: WorkKind) -> String {
    format!("process/{kind}.md")
}

/// The part of a file that has variables. Empty lines stand for a role's header, so that lines keep their numbers.
pub(super) fn body<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    match role_at(path).and(split(text)) {
        Some((header, body)) => ("\n".repeat(header.matches('\n').count() + 1) + body).into(),
        None => text.into(),
    }
}

impl Catalog {
    /// Parses a file only once it is asked for.
    pub(super) fn environment(&self) -> Environment<'static> {
        let (mut environment, catalog) = (Environment::empty(), self.clone());
        let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.expect("the delimiters are the usual ones"));
        environment.set_recursion_limit(DEEPEST);
        environment.set_fuel(Some(MOST_STEPS));
        environment.set_loader(move |path| match catalog.own.get(path).and_then(|text| excess(&body(path, text))) {
            Some((_, message)) => Err(Error::new(ErrorKind::InvalidOperation, format!("in {path}, {message}"))),
            None => Ok(catalog.file(path).map(|text| body(path, text).into_owned())),
        });
        environment
    }

    pub(super) fn try_fill(
        &self,
        path: &str,
        values: impl Iterator<Item = (&'static str, Value)>,
    ) -> Result<String, Error> {
        let values: std::collections::BTreeMap<_, _> = values.collect();
        Ok(self.environment().get_template(path)?.render(values)?.trim().to_owned())
    }

    /// A fault that checking did not reach is told in place of the text, where the model can pass it on.
    pub(super) fn fill(&self, path: &str, values: impl Iterator<Item = (&'static str, Value)>) -> String {
        self.try_fill(path, values).unwrap_or_else(|error| {
            format!("The catalog's {path} cannot be read: {error}. Say so in your final message.")
        })
    }

    /// How to go about a round.
    pub(crate) fn process(&self, setting: Setting<'_>, kind: WorkKind, round: RoundFacts) -> String {
        self.fill(&process_file(kind), setting.values().chain(round.values(kind)))
    }
}
