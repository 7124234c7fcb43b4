//! The doctor's checks of secrets and services. They only read.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use outstaff_core::adapter::PortKind;
use outstaff_core::doctor::{Check, CheckStatus, check_identities};
use outstaff_core::team::{EnvValue, Member, Repo, Team};
use outstaff_core::ticket::TicketFilter;

use crate::{Acting, Adapter, AdapterContext, PortError, PortResult, Registry, within};

/// The secret with which the office proves itself to the service of `link.url`.
pub const LINK_TOKEN: &str = "OUTSTAFF_LINK_TOKEN";

/// How long a service gets to answer.
const PATIENCE: Duration = Duration::from_secs(20);

/// Makes the doctor's checks for the office, or for one agent.
#[async_trait]
pub trait Examiner: Send + Sync {
    /// Makes them all, for the team as it is now.
    async fn examine(&self, team: Arc<Team>) -> Vec<Check>;
}

impl Registry {
    /// Checks the secrets of whoever acts, and those of their services that `is_asked` holds for. Each port is made
    /// anew, so a secret that has changed since the start is the one that is tried.
    pub async fn examine(&self, context: &AdapterContext, is_asked: impl Fn(PortKind) -> bool) -> Vec<Check> {
        let is_office = context.acting == Acting::Office;
        let ports = PortKind::ALL.iter().filter(|&&port| is_asked(port) && !(is_office && port == PortKind::Runtime));
        let ports: Vec<_> = ports.map(|&port| self.examine_port(context, port)).collect();
        let identities = is_office.then(|| check_identities(&context.team, self.descriptors())).flatten();
        let mut checks: Vec<_> = identities.into_iter().chain(secrets(context)).collect();
        checks.extend(join_all(ports).await.into_iter().flatten());
        if let Some(fallback) = context.on_fallback().filter(|_| is_asked(PortKind::Runtime)) {
            let examined = self.examine_port(&fallback, PortKind::Runtime).await;
            checks
                .extend(examined.into_iter().map(|check| Check { name: format!("fallback.{}", check.name), ..check }));
        }
        checks
    }

    async fn examine_port(&self, context: &AdapterContext, port: PortKind) -> Vec<Check> {
        let Some(chosen) = context.integration(port) else { return Vec::new() };
        let examine = async {
            let adapter = self.adapter(chosen)?;
            let mut checks = try_port(adapter, context, port).await?;
            if checks.iter().all(|check| check.status == CheckStatus::Pass) {
                checks.extend(adapter.checks(context, port).await);
            }
            Ok(checks)
        };
        let examined = within(&*context.clock, PATIENCE, examine)
            .await
            .unwrap_or_else(|| Err(PortError::Unavailable(format!("`{}` does not answer.", chosen.adapter))));
        examined.unwrap_or_else(|error| vec![fault(port.to_string(), port, &error)])
    }
}

async fn try_port(adapter: &dyn Adapter, context: &AdapterContext, port: PortKind) -> PortResult<Vec<Check>> {
    if context.acting == Acting::Office {
        adapter.capabilities(context, port).await?;
    }
    let found = match port {
        PortKind::Vcs => {
            let vcs = &adapter.vcs(context).await?;
            let tried = repos(context).map(|repo| async move {
                let name = format!("repo.{}", repo.name);
                match vcs.repository(&repo.name).await {
                    Ok(found) => {
                        Check::pass(name, format!("It can be read, and work lands on {}.", found.default_branch))
                    }
                    Err(error) => fault(name, port, &error),
                }
            });
            return Ok(join_all(Vec::from_iter(tried)).await);
        }
        PortKind::Tracker => {
            adapter.tracker(context).await?.list(&TicketFilter { limit: Some(1), ..TicketFilter::default() }).await?;
            Some("Tickets can be read.".to_owned())
        }
        PortKind::Knowledge => {
            adapter.knowledge(context).await?.search("", 1).await?;
            Some("Documents can be read.".to_owned())
        }
        PortKind::Chat => adapter.chat(context).await?.account().await?.map(|it| format!("It is signed in as {it}.")),
        PortKind::Runtime => {
            adapter.runtime(context).await?;
            Some(format!("`{}` has what it needs to start. No model was called.", adapter.descriptor().name))
        }
    };
    Ok(Vec::from_iter(found.map(|found| Check::pass(port.to_string(), found))))
}

/// The repositories that whoever acts has to do with.
fn repos(context: &AdapterContext) -> impl Iterator<Item = &Repo> {
    context.team.repos.iter().filter(|repo| match context.member() {
        Some(Member::Agent(person)) => context.team.access(person, &repo.name).is_some(),
        _ => true,
    })
}

fn fault(name: String, port: PortKind, error: &PortError) -> Check {
    let key = format!("`integrations.{port}` in the team file");
    let fix = match error {
        PortError::RateLimited { .. } => {
            return Check::warn(name, error.to_string(), "Wait, or raise `office.poll_interval_seconds`.");
        }
        PortError::Unavailable(_) => {
            format!("See that the service is up and can be reached from here, and check {key}.")
        }
        PortError::NotFound(_) => format!("Check `repos` and {key}, and that this account has been given access."),
        PortError::Forbidden(_) => {
            "Renew this account's token, or give it the permissions that its adapter needs.".into()
        }
        PortError::Refused(_) | PortError::Unsupported(_) => format!("Correct {key}, or choose another adapter."),
        PortError::NotSetUp(_) => {
            format!("Supply what is missing, as `ost setup` helps to, or correct {key}. Then start the team again.")
        }
    };
    Check::fail(name, error.to_string(), fix)
}

/// The secrets that the team file itself names for whoever acts, each with the key that names it.
pub(crate) fn named_secrets(context: &AdapterContext) -> BTreeSet<(&str, &'static str)> {
    let team = &context.team;
    let mut needed = BTreeSet::new();
    if context.acting == Acting::Office {
        needed.extend(team.link.iter().map(|_| (LINK_TOKEN, "link")));
        let signing = team.notify.webhooks.iter().filter_map(|webhook| webhook.secret.as_deref());
        needed.extend(signing.map(|name| (name, "notify.webhooks")));
    } else {
        let of_repos = repos(context).flat_map(|repo| repo.env.values()).map(|value| (value, "repos[].env"));
        let person = if let Some(Member::Agent(person)) = context.member() { Some(person) } else { None };
        let servers = person.into_iter().flat_map(|person| team.servers_of(person));
        let of_servers = servers.flat_map(|(_, server)| server.env.values().chain(server.headers.values()));
        for (value, key) in of_repos.chain(of_servers.map(|value| (value, "mcp_servers"))) {
            if let EnvValue::Secret { secret } = value {
                needed.insert((secret.as_str(), key));
            }
        }
    }
    needed
}

/// An adapter's own secrets are tried with its port.
fn secrets(context: &AdapterContext) -> Vec<Check> {
    let check = |(secret, key): (&str, &str)| {
        let name = format!("secret.{secret}");
        let fix = format!("Run `ost setup`, or set the variable {secret} before the start.");
        match context.secrets.get(secret) {
            Ok(Some(_)) => Check::pass(name, "It is set."),
            Ok(None) => Check::fail(name, format!("`{key}` needs the secret {secret}, which is not set."), fix),
            Err(error) => Check::fail(name, error.to_string(), fix),
        }
    };
    named_secrets(context).into_iter().map(check).collect()
}
