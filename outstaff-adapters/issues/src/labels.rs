//! What labels mean, and where an issue stands by them.

use outstaff_core::ids::Login;
use outstaff_core::team::{Person, System, Team};
use outstaff_core::ticket::{Standing, Status};
use outstaff_ports::{Acting, AdapterContext, PortError, PortResult};

use crate::{Deed, Event, Issue, IssueHost, IssueState};

/// The labels that a person may want to give an issue, so that the team acts on it.
pub fn labels_of<H: IssueHost>(team: &Team) -> Vec<String> {
    let is_label = |status: &&Status| !status.is_closed() || (**status == Status::Canceled && !H::STATES_REASONS);
    let statuses = Status::ALL.iter().filter(is_label).filter_map(|&status| Labels(team).for_status(status).ok());
    let agents = team.people.iter().filter_map(|it| Labels(team).for_holder(it.identities.tracker.as_ref()?));
    let priorities = (1..=4).filter_map(|priority| Labels::for_priority(priority).ok());
    statuses.chain(agents).chain(priorities).chain([team.workflow.needs_human_label.to_string()]).collect()
}

/// Every agent may make labels, while the office only reads and a human need not have a token.
pub fn label_maker(context: &AdapterContext) -> AdapterContext {
    let agent = context.team.people.first().map(|person| Acting::Agent(person.handle.clone()));
    context.acting_as(agent.unwrap_or_else(|| context.acting.clone()))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Meaning<'a> {
    Status(Status),
    Agent(&'a Login),
    Priority(u8),
    Plain,
}

/// A team's labels.
#[derive(Clone, Copy)]
pub(crate) struct Labels<'a>(pub(crate) &'a Team);

impl<'a> Labels<'a> {
    /// A label that only looks like ours, such as `status: needs triage`, is plain.
    pub(crate) fn meaning(self, label: &str) -> Meaning<'a> {
        let Some((kind, value)) = label.split_once(':') else { return Meaning::Plain };
        let (team, value) = (self.0, value.trim());
        let meaning = match kind.to_ascii_lowercase().as_str() {
            "status" => {
                Some(team.workflow.statuses.status(value)).filter(|&it| it != Status::Unmapped).map(Meaning::Status)
            }
            "agent" => {
                let person = team.person(&value.to_ascii_lowercase().into());
                person.and_then(|person| person.identities.tracker.as_ref()).map(Meaning::Agent)
            }
            "priority" => value.parse().ok().filter(|&priority| priority > 0).map(Meaning::Priority),
            _ => None,
        };
        meaning.unwrap_or(Meaning::Plain)
    }

    pub(crate) fn for_status(self, status: Status) -> PortResult<String> {
        let name = self.0.workflow.statuses.name(status).ok_or_else(|| {
            PortError::Refused(format!("A ticket cannot be put in `{status}`. Choose one of `workflow.statuses`."))
        })?;
        Ok(format!("status:{name}"))
    }

    /// `None` for anyone but an agent.
    pub(crate) fn for_holder(self, login: &Login) -> Option<String> {
        self.0.agent(System::Tracker, login).map(|Person { handle, .. }| format!("agent:{handle}"))
    }

    pub(crate) fn for_priority(priority: u8) -> PortResult<String> {
        if priority == 0 {
            return Err(PortError::Refused("There is no priority 0. The most urgent is 1.".into()));
        }
        Ok(format!("priority:{priority}"))
    }

    /// Keeps a move or an assignment from being made as a mere label, past what checks those.
    pub(crate) fn check_plain(self, label: &str) -> PortResult<()> {
        match self.meaning(label) {
            Meaning::Plain => Ok(()),
            _ => Err(PortError::Refused(format!(
                "The label `{label}` stands for a status, an agent or a priority. Set that instead."
            ))),
        }
    }

    /// Whether it has two statuses or two agents, so that only its history can say which came last.
    pub(crate) fn is_ambiguous(self, issue: &Issue) -> bool {
        let meanings = || issue.labels.iter().map(|label| self.meaning(label));
        meanings().filter(|it| matches!(it, Meaning::Status(_))).count() > 1
            || meanings().filter(|it| matches!(it, Meaning::Agent(_))).count() > 1
    }

    /// Where an issue stands. Of two labels the later one counts, since people add one and forget the other.
    pub(crate) fn standing(self, marks: &Marks) -> Standing {
        let latest_first = || marks.labels.iter().rev().map(|label| self.meaning(label));
        let mut statuses = latest_first().filter_map(|it| if let Meaning::Status(it) = it { Some(it) } else { None });
        let status = match marks.state {
            IssueState::Open => statuses.find(|status| !status.is_closed()).unwrap_or(Status::Ready),
            IssueState::Closed if statuses.next() == Some(Status::Canceled) => Status::Canceled,
            IssueState::Closed | IssueState::Completed => Status::Done,
            IssueState::NotPlanned => Status::Canceled,
        };
        let agent = latest_first().find_map(|it| if let Meaning::Agent(login) = it { Some(login) } else { None });
        let first =
            || marks.assignees.iter().min_by_key(|&login| (self.0.agent(System::Tracker, login).is_none(), login));
        Standing { status, assignee: agent.or_else(first).cloned() }
    }
}

/// What an issue's standing follows from.
#[derive(Clone, Debug)]
pub(crate) struct Marks {
    pub(crate) state: IssueState,
    /// In the order in which they were added.
    pub(crate) labels: Vec<String>,
    pub(crate) assignees: Vec<Login>,
}

impl Marks {
    pub(crate) const NEW: Self = Self { state: IssueState::Open, labels: Vec::new(), assignees: Vec::new() };

    pub(crate) fn of(issue: &Issue, history: &[Event]) -> Self {
        let mut labels = issue.labels.clone();
        labels.sort_by_cached_key(|label| {
            history.iter().rposition(|event| matches!(&event.deed, Deed::Labeled(added) if added == label))
        });
        Self { state: issue.state, labels, assignees: issue.assignees.clone() }
    }

    pub(crate) fn apply(&mut self, deed: &Deed) {
        match deed {
            Deed::Labeled(label) | Deed::Unlabeled(label) => {
                self.labels.retain(|other| !other.eq_ignore_ascii_case(label));
                self.labels.extend(matches!(deed, Deed::Labeled(_)).then(|| label.clone()));
            }
            Deed::Assigned(login) => self.assignees.push(login.clone()),
            Deed::Unassigned(login) => self.assignees.retain(|other| other != login),
            Deed::Became(state) => self.state = *state,
            Deed::Commented(..) => {}
        }
    }
}
