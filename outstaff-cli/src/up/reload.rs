//! Taking up a changed team file while the team is at work.

use std::sync::Arc;

use outstaff_agent::HumanVerbs;
use outstaff_core::failure::Failure;
use outstaff_core::team::staffing;
use outstaff_core::verbs::Answer;
use outstaff_office::let_go;
use outstaff_ports::AdapterContext;
use serde_json::json;

use super::Assembly;
use super::assembly::check_runtimes;
use super::front_desk::Order;
use crate::output::answer;

impl Assembly {
    /// Takes up orders and changes to the team file, and returns only if the office or an agent ends without being asked to.
    pub(crate) async fn keep_up(&mut self) -> Failure {
        loop {
            tokio::select! {
                ended = self.office.stopped() => {
                    return ended.err().unwrap_or_else(|| Failure::new("office.stopped", "The office ended by itself. Start it again."));
                }
                failure = self.staff.broken() => return failure,
                Some((order, reply)) = self.orders.recv() => match order {
                    Order::Reload => _ = reply.send(self.reload().await),
                    Order::Verify { person } => {
                        let verified = self.verify(person);
                        tokio::spawn(async { reply.send(verified.await.map(|findings| answer("", findings))) });
                    }
                },
                // Whoever holds the file will ask, and wants to hear what came of it.
                () = self.watch.changed() => if !self.source.is_held() && let Err(failure) = self.reload().await {
                    tracing::warn!("The team file has changed, and could not be taken up. {failure}");
                },
            }
        }
    }

    async fn reload(&mut self) -> Result<Answer, Failure> {
        let written = AdapterContext { team: self.source.clone().load()?.team, ..self.context.clone() };
        let running = self.context.team.clone();
        if let Some(key) = staffing::needs_restart(&running, &written.team) {
            let message = format!("Its `{key}` has changed, which takes a restart. Run `ost down`, and then `ost up`.");
            return Err(Failure::new("team.needs_restart", message));
        }
        let team = Arc::new(self.registry.team_as_served(&written).await?.0);
        let mut handed_back = Vec::new();
        if team != running {
            let context = AdapterContext { team: team.clone(), ..self.context.clone() };
            check_runtimes(&self.registry, &context).await?;
            let (ports, vaults) =
                (self.registry.workplace(&context).await?, self.registry.vault_admin(&context).await?);
            for leaver in running.people.iter().filter(|person| team.person(&person.handle).is_none()) {
                self.staff.send_home(&leaver.handle).await;
                match let_go(&self.registry, &self.context, leaver).await {
                    Ok(tickets) => handed_back.extend(tickets),
                    Err(error) => tracing::warn!("Could not take {}'s vault and tickets away. {error}", leaver.handle),
                }
            }
            self.workplace.change_team(team.clone());
            self.office.change_team(team, ports, vaults).await?;
            let verbs =
                HumanVerbs::new(self.registry.clone(), context.clone()).with_office(Arc::new(self.office.clone()));
            self.verbs.verbs.send_replace(Arc::new(verbs));
            self.context = context;
            self.announce()?;
            tracing::info!("The changed team file is taken up.");
        }
        self.link.follow(&self.office, &self.context).await;
        self.office.tend_vaults().await;
        self.staff.fill(&self.office, &self.registry, &self.context, &self.state).await?;
        let people = Vec::from_iter(self.context.team.people.iter().map(|person| &person.handle));
        Ok(answer(
            "The office works by the team file as it is now.",
            json!({ "people": people, "handedBack": handed_back }),
        ))
    }
}
