//! The event pipeline: puts an event before the team's policies, and decides on what they propose.

mod aggregate;
mod conflicts;
mod explain;
mod findings;
mod trace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::Serialize;

pub use trace::{Decision, Fate, HandedOver, Invariant, PolicyRun, Proposed, Sequel, Trace};

use crate::event::{Event, EventType, Happening};
use crate::failure::Failure;
use crate::ids::{PolicyId, RoleId};
use crate::policies::{BUILT_IN, Case, Policy, Proposal, Requirement, Test};
use crate::team::{Action, PolicyOverride, StockRole, Team, Who};
use crate::world::Situation;

/// A team's policies: the built-in ones, then its own, then an embedder's, each with `pipeline.policies` applied.
#[derive(Clone)]
pub struct Pipeline {
    team: Arc<Team>,
    policies: Vec<Seated>,
    /// For each type of event, the indexes of the policies that listen to it.
    listeners: Vec<Vec<usize>>,
}

#[derive(Clone)]
struct Seated {
    id: PolicyId,
    policy: Arc<dyn Policy>,
    changes: PolicyOverride,
}

/// A policy as a team has it.
#[derive(Clone, Debug, Serialize)]
pub struct EffectivePolicy {
    /// Its id.
    pub id: PolicyId,
    /// What it does.
    pub about: String,
    /// The events that it listens to.
    pub on: Vec<EventType>,
    /// Whether it is evaluated.
    pub enabled: bool,
    /// What the team narrowed it to.
    pub when: Option<String>,
    /// What the team has its wakes ask for.
    pub instruction: Option<String>,
}

impl Pipeline {
    /// The built-in policies and those of the team file.
    pub fn new(team: Arc<Team>) -> Self {
        let mut pipeline =
            Self { team: team.clone(), policies: Vec::new(), listeners: vec![Vec::new(); EventType::ALL.len()] };
        BUILT_IN.iter().for_each(|&policy| pipeline.seat(Arc::new(policy)));
        team.policies.custom.iter().for_each(|policy| pipeline.seat(Arc::new(policy.clone())));
        pipeline
    }

    /// Adds a policy written in Rust, after the others. Its id must be free.
    pub fn with(mut self, policy: Arc<dyn Policy>) -> Result<Self, Failure> {
        let id = policy.id();
        if self.policies.iter().any(|seated| seated.id == id) {
            return Err(Failure::new(
                "policy.id_taken",
                format!("There is already a policy `{id}`. Give yours another id."),
            ));
        }
        self.seat(policy);
        Ok(self)
    }

    fn seat(&mut self, policy: Arc<dyn Policy>) {
        let id = policy.id();
        let changes = self.team.pipeline.policies.get(&id).cloned().unwrap_or_default();
        for &event in EventType::ALL.iter().filter(|event| policy.events().contains(event)) {
            self.listeners[event as usize].push(self.policies.len());
        }
        self.policies.push(Seated { id, policy, changes });
    }

    /// The team.
    pub fn team(&self) -> &Arc<Team> {
        &self.team
    }

    /// Every policy, in the order of evaluation.
    pub fn policies(&self) -> Vec<EffectivePolicy> {
        let effective = |Seated { id, policy, changes }: &Seated| EffectivePolicy {
            id: id.clone(),
            about: policy.about().to_owned(),
            on: policy.events().to_vec(),
            enabled: changes.enabled,
            when: changes.when.as_ref().map(ToString::to_string),
            instruction: changes.instruction.as_ref().map(ToString::to_string),
        };
        self.policies.iter().map(effective).collect()
    }

    /// The roles within which a policy may pick the least busy person for this type of event.
    pub(crate) fn roles_to_weigh(&self, event: EventType) -> Vec<RoleId> {
        let mut roles = match event {
            EventType::PrOpened => vec![StockRole::Reviewer.id()],
            EventType::ScheduleDue => self.team.schedules.iter().filter_map(|entry| entry.role.clone()).collect(),
            _ => Vec::new(),
        };
        let own = self.team.policies.custom.iter().filter(|policy| policy.on.contains(&event));
        for action in own.flat_map(|policy| &policy.then) {
            let chosen = match action {
                Action::Wake(wake) => [Some(&wake.person), None],
                Action::Act(act) => [Some(&act.r#as), act.assign.as_ref()],
                Action::Drop(_) | Action::Suppress(_) => continue,
            };
            for who in chosen.into_iter().flatten() {
                if let Who::Role(role) = who {
                    roles.push(role.clone());
                }
            }
        }
        roles
    }

    /// Judges an event against the situation that it met.
    pub fn judge(&self, event: Event, situation: Situation) -> Trace {
        let mut policies = Vec::new();
        let stranger = [Some(&event.actor), event.what.closed_by()].into_iter().flatten().find(|it| it.is_untrusted());
        let decisions = if let Some(stranger) = stranger {
            vec![Decision::new(Proposal::Drop { reason: format!("{stranger} is an untrusted human").into() }, None)]
        } else {
            let listeners = &self.listeners[event.what.event_type() as usize];
            policies.extend(listeners.iter().map(|&at| self.run(&self.policies[at], &event, &situation)));
            let priority = |at: usize| self.policies[listeners[at]].policy.priority();
            aggregate::aggregate(&self.team, &event, self.echoes_an_own_act(&event), &mut policies, priority)
        };
        Trace { event, situation, policies, decisions, sequels: Vec::new() }
    }

    /// Judges a recorded event again. Returns the new trace if its decisions differ.
    pub fn replay(&self, recorded: &Trace) -> Option<Trace> {
        let mut event = recorded.event.clone();
        event.actor.reconsider(&self.team);
        if let Happening::TicketClosed { closed_by, .. } | Happening::TicketUnblocked { closed_by, .. } =
            &mut event.what
        {
            closed_by.iter_mut().for_each(|closer| closer.reconsider(&self.team));
        }
        let again = self.judge(event, recorded.situation.clone());
        let doings = |trace: &Trace| -> Vec<Proposal> {
            let all = trace.decisions.iter().map(|decision| decision.what.clone());
            all.filter(|what| !matches!(what, Proposal::Drop { .. })).collect()
        };
        (doings(&again) != doings(recorded)).then_some(again)
    }

    /// Whether the event reports the act of a policy that is not built in.
    fn echoes_an_own_act(&self, event: &Event) -> bool {
        let made = |own: &Seated, act: &str| act.strip_suffix(own.id.as_str()).is_some_and(|rest| rest.ends_with(':'));
        event.echo.as_ref().is_some_and(|act| self.policies[BUILT_IN.len()..].iter().any(|own| made(own, act.as_str())))
    }

    fn run(&self, seated: &Seated, event: &Event, situation: &Situation) -> PolicyRun {
        if !seated.changes.enabled {
            return PolicyRun {
                unmet: Some(Test::BuiltIn(Requirement::SwitchedOn)),
                ..PolicyRun::of(seated.id.clone())
            };
        }
        let mut case = Case::new(&self.team, event, situation, PolicyRun::of(seated.id.clone()));
        let held = catch_unwind(AssertUnwindSafe(|| {
            seated.policy.judge(&mut case)?;
            seated.changes.when.as_ref().map_or(Ok(()), |condition| case.when(condition))
        }));
        let mut proposals = std::mem::take(&mut case.run.proposals);
        match held {
            Ok(Ok(())) => case.run.unmet = None,
            Ok(Err(_)) => proposals.clear(),
            Err(panic) => {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                case.run.error = Some(message.unwrap_or("it panicked").to_owned());
                proposals.clear();
            }
        }
        if let Some(template) = &seated.changes.instruction {
            for proposed in &mut proposals {
                if let Proposal::Wake(wake) = &mut proposed.proposal {
                    wake.instruction = case.fill(template, &wake.person, &wake.instruction).into();
                }
            }
        }
        PolicyRun { proposals, ..case.run }
    }
}
