//! From what an agent typed to what a store is asked.

use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::ids::{Login, Subject};
use crate::team::{Member, System, Team};
use crate::time::Timestamp;
use crate::verbs::{Recall, lookup};

const USUAL: usize = 20;
const MOST_TERMS: usize = 32;
const LONGEST_QUERY: usize = 1000;

/// A search of one agent's history. A moment must meet every part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecallQuery {
    /// The words that its text must have, in any form of them. One such as `ACME-12` stands for its parts in that
    /// order. They are never a store's query syntax.
    pub terms: Vec<String>,
    /// The names of whoever said or did it, any of which will do; empty for anyone.
    pub with: Vec<Login>,
    /// It happened there, or in an item of the agent's that refers to that, or on a pull request, document or thread
    /// that such an item also refers to.
    pub about: Option<Subject>,
    /// It happened then or later.
    pub since: Option<Timestamp>,
    /// At most this many, the newest first.
    pub limit: usize,
}

impl RecallQuery {
    /// The most moments that one search gives.
    pub const MOST: usize = 100;

    /// The search that `ost recall` asks for.
    pub fn of(team: &Team, options: &Recall, now: Timestamp) -> Result<Self, Failure> {
        let typed = options.query.as_deref().unwrap_or_default();
        let mut terms: Vec<_> = typed.split(|c: char| c.is_whitespace() || c.is_control()).collect();
        terms.retain(|term| term.contains(char::is_alphanumeric));
        if typed.len() > LONGEST_QUERY || terms.len() > MOST_TERMS {
            let message = format!("The query is over {MOST_TERMS} words or {LONGEST_QUERY} bytes. Give a few words.");
            return Err(Failure::new("option.too_long", message));
        }
        // Punctuation alone is still a query, which nothing matches.
        terms.extend((terms.is_empty() && !typed.is_empty()).then_some("."));
        let since = |text: &str| Timestamp::read(text, now, jiff::tz::TimeZone::UTC);
        Ok(Self {
            terms: terms.into_iter().map(str::to_owned).collect(),
            with: options.with.as_deref().map(|who| names_of(team, who)).transpose()?.unwrap_or_default(),
            about: options.about.as_deref().map(|text| lookup::subject(team, text)).transpose()?,
            since: options.since.as_deref().map(since).transpose()?,
            limit: options.limit.map_or(USUAL, |limit| limit.min(Self::MOST as u64) as usize),
        })
    }
}

fn names_of(team: &Team, who: &str) -> Result<Vec<Login>, Failure> {
    let member = match lookup::member(team, who) {
        // With no list of humans, an account is all that one is known by.
        Err(_) if team.humans.is_none() => return Ok(vec![who.trim().trim_start_matches('@').into()]),
        member => member?,
    };
    let handle = if let Member::Agent(person) = member { Some(Login::new(&person.handle)) } else { None };
    let mut names: Vec<_> =
        System::ALL.iter().filter_map(|&system| member.identities().on(system).cloned()).chain(handle).collect();
    names.sort();
    names.dedup();
    names.extend(names.is_empty().then(|| member.name().into()));
    Ok(names)
}
