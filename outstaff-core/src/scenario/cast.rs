//! Who the names in a scenario are.

use std::collections::HashSet;

use crate::event::Actor;
use crate::ids::{Handle, Login};
use crate::pipeline::Pipeline;
use crate::team::{Member, System, Team};
use crate::yaml::{Spot, quoted, suggest};

pub(super) struct Cast<'a> {
    pub pipeline: &'a Pipeline,
    pub team: &'a Team,
    /// The humans whom their permissions make trusted, on a team that lists none.
    trusted: HashSet<Login>,
}

impl<'a> Cast<'a> {
    pub(super) fn new(pipeline: &'a Pipeline, trusted: Vec<Login>, at: Spot<'_>) -> Self {
        let team = pipeline.team();
        if team.humans.is_some() && !trusted.is_empty() {
            at.error("scenario.unused_key", || {
                "`trusted` is for a team file without `humans`; this one trusts only those that it lists there".into()
            });
        }
        Self { pipeline, team, trusted: trusted.into_iter().collect() }
    }

    pub(super) fn member(&self, name: &Login) -> Option<Member<'a>> {
        let agents = self.team.people.iter().map(Member::Agent);
        let mut everyone = self.team.humans().iter().map(Member::Human).chain(agents);
        let by_handle = self.team.person(&Handle::new(name.as_str().to_ascii_lowercase())).map(Member::Agent);
        by_handle.or_else(|| everyone.find(|member| member.goes_by(name.as_str())))
    }

    /// Someone who acts in a system.
    pub(super) fn actor(&self, name: &Login, system: System) -> Actor {
        match self.member(name) {
            Some(Member::Agent(person)) => Actor::Agent { handle: person.handle.clone() },
            Some(Member::Human(human)) => Actor::Human {
                login: human.identities.on(system).unwrap_or(name).clone(),
                tracker: human.identities.tracker.clone(),
                trusted: true,
            },
            None if name.as_str().ends_with("[bot]") => Actor::Automation { login: Some(name.clone()) },
            None => Actor::Human {
                login: name.clone(),
                tracker: (system == System::Tracker).then(|| name.clone()),
                trusted: self.trusted.contains(name),
            },
        }
    }

    /// Someone's account in a system. An agent that has none could not be told from a stranger there.
    pub(super) fn login(&self, name: &Login, system: System, at: Spot<'_>) -> Login {
        let member = self.member(name);
        let login = member.and_then(|member| member.identities().on(system));
        if let (Some(Member::Agent(person)), None) = (member, login) {
            at.error("scenario.no_identity", || {
                format!("the office would not know `{}` here; give it `identities.{system}`", person.handle)
            });
        }
        login.unwrap_or(name).clone()
    }

    /// Someone who has to be an agent.
    pub(super) fn agent(&self, name: &Login, at: Spot<'_>) -> Handle {
        if let Some(Member::Agent(person)) = self.member(name) {
            return person.handle.clone();
        }
        at.error("people.unknown", || {
            let advice = suggest(name.as_str(), self.team.people.iter().map(|person| person.handle.as_str()));
            format!("{} is not one of the team's agents; {advice}", quoted(name))
        });
        Handle::new(name)
    }
}
