//! Trying the promises on this installation.

use std::path::PathBuf;

use outstaff_agent::Probes;
use outstaff_core::failure::Failure;
use outstaff_core::promises::{Finding, Promise, Trial};
use outstaff_core::verbs::lookup;
use outstaff_office::verify_ledger;

use super::Assembly;
use super::agents::Agents;

fn with_entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    [folder].into_iter().chain(entries.take(20))
}

impl Assembly {
    /// Tries the promises about one agent, or else about the office, which also readies every vault. It borrows
    /// nothing, so the office's other orders do not wait for it.
    pub(super) fn verify(&self, person: Option<String>) -> impl Future<Output = Result<Vec<Finding>, Failure>> + use<> {
        let (team, state, agents) = (self.context.team.clone(), self.state.clone(), self.staff.agents);
        let (office, store) = (self.office.clone(), self.store.port());
        let folders = ["office", "transcripts", "workplace", "workplace/vaults"].map(|name| state.path().join(name));
        let environment = PathBuf::from(format!("/proc/{}/environ", std::process::id()));
        let probes = Probes {
            registry: self.registry.clone(),
            context: self.context.clone(),
            homes: team.people.iter().map(|person| (person.handle.clone(), state.home(&person.handle))).collect(),
            state: folders.into_iter().flat_map(with_entries).chain([state.announcement()]).collect(),
            secrets: with_entries(state.secrets()).chain([environment]).collect(),
        };
        async move {
            if let Some(person) = person {
                if agents == Agents::Elsewhere {
                    let message =
                        "It cannot try agents that run apart from the office. Try the team file with `ost up`.";
                    return Err(Failure::new("verify.agents_elsewhere", message));
                }
                let person = lookup::agent(&team, &person)?;
                let findings = probes.try_as(person).await;
                // It undoes whatever a probe got through.
                office.tend_vault(&person.handle).await;
                return findings;
            }
            office.tend_vaults().await;
            let flaw = verify_ledger(&*store, &state.transcripts(), None).await?.err();
            let trial = flaw.map_or(Trial::Pass, |flaw| Trial::Fail(flaw.to_string()));
            Ok(vec![Finding { check: Promise::LedgerHolds, person: None, trial }])
        }
    }
}
