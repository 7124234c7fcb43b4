//! What the office needs of its agents, in its own process or in theirs.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_adapters::web::Admission;
use outstaff_core::doctor::Check;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::team::Team;
use outstaff_office::Office;
use outstaff_ports::{Acting, AdapterContext, Examiner, Registry, Secret, Secrets};

use crate::apart::token_name;
use crate::examiner::HostExaminer;

/// Where a team's agents run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Agents {
    /// In this process.
    Here,
    /// In processes of their own, which connect with the tokens that are among the office's secrets.
    Elsewhere,
}

impl Agents {
    /// Refuses a team that could not work this way.
    pub(crate) async fn check(self, registry: &Registry, context: &AdapterContext) -> Result<(), Failure> {
        match self {
            Self::Here => check_runtimes(registry, context).await,
            Self::Elsewhere => Ok(()),
        }
    }

    /// The office's.
    pub(super) fn examiner(self, examiner: HostExaminer) -> Arc<dyn Examiner> {
        match self {
            Self::Here => Arc::new(examiner),
            Self::Elsewhere => Arc::new(WithTokens(examiner)),
        }
    }
}

/// Makes each of the team's runtimes once, so that a missing program or key is found before the first import.
async fn check_runtimes(registry: &Registry, context: &AdapterContext) -> Result<(), Failure> {
    let mut checked = Vec::new();
    for person in &context.team.people {
        if !checked.contains(&&person.runtime) {
            checked.push(&person.runtime);
            registry.runtime(&context.acting_as(Acting::Agent(person.handle.clone()))).await?;
        }
    }
    Ok(())
}

/// The token of an agent that runs elsewhere, or why the office has none.
pub(super) fn token_of(person: &Handle, secrets: &dyn Secrets) -> Result<Secret, String> {
    let name = token_name(person);
    let token = secrets.get(&name).map_err(|error| error.to_string())?;
    token.ok_or_else(|| format!("{person} cannot connect, since the secret {name} is not set."))
}

/// Lets whoever the office would let connect use the built-in workplace, as that agent.
pub(super) fn admission(office: &Office, context: &AdapterContext) -> Admission {
    let (office, context) = (office.clone(), context.clone());
    Arc::new(move |person: Handle, token: &str| {
        let team = office.team_of(&person, token)?;
        Some(AdapterContext { team, acting: Acting::Agent(person), ..context.clone() })
    })
}

struct WithTokens(HostExaminer);

#[async_trait]
impl Examiner for WithTokens {
    async fn examine(&self, team: Arc<Team>) -> Vec<Check> {
        let mut checks = self.0.examine(team.clone()).await;
        let faults: Vec<_> =
            team.people.iter().filter_map(|it| token_of(&it.handle, &*self.0.context.secrets).err()).collect();
        let fix = "Give the office each agent's token, and start it again.";
        checks.push(match faults.as_slice() {
            [] => Check::pass("agent_tokens", "Each agent has one."),
            [fault] => Check::fail("agent_tokens", fault, fix),
            [first, rest @ ..] => Check::fail("agent_tokens", format!("{first} Nor can {} more.", rest.len()), fix),
        });
        checks
    }
}
