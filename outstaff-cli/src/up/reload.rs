//! Taking up a changed team file while the team is at work.

use std::sync::Arc;

use outstaff_agent::HumanVerbs;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Handle, TicketKey};
use outstaff_core::team::{Person, staffing};
use outstaff_core::vault;
use outstaff_core::verbs::Answer;
use outstaff_office::let_go;
use outstaff_ports::{AdapterContext, OfficeQueries, PortResult};
use serde_json::json;

use super::Assembly;
use super::front_desk::Order;
use crate::output::answer;

impl Assembly {
    /// Takes up orders and changes to the team file, and returns only if the office or an agent ends without being asked to.
    pub(crate) async fn keep_up(&mut self) -> Failure {
        loop {
            tokio::select! {
                failure = self.claim.lost() => return failure,
                () = self.lock_watch.changed() => if let Err(failure) = self.claim.check_place() {
                    return failure;
                },
                ended = self.office.stopped() => {
                    return ended.err().unwrap_or_else(|| Failure::new("office.stopped", "The office ended by itself. Start it again."));
                }
                failure = self.staff.broken() => return failure,
                Some((order, reply)) = self.orders.recv() => match order {
                    Order::Reload { fired } => _ = reply.send(self.reload(fired).await),
                    Order::Verify { person } => {
                        let verified = self.verify(person);
                        tokio::spawn(async { reply.send(verified.await.map(|findings| answer("", findings))) });
                    }
                },
                // Whoever holds the file will ask, and wants to hear what came of it.
                () = self.watch.changed() => if !self.source.is_held() && let Err(failure) = self.reload(None).await {
                    tracing::warn!("The team file has changed, and could not be taken up. {failure}");
                },
            }
        }
    }

    /// `fired` is whom `ost fire` has taken out of the file. Anyone else may only be missing from a branch or a stash.
    async fn reload(&mut self, fired: Option<Handle>) -> Result<Answer, Failure> {
        let (written, running) = (self.source.clone().load()?.team, self.context.team.clone());
        if let Some(key) = staffing::needs_restart(&running, &written) {
            let message = format!("Its `{key}` has changed, which takes a restart. Run `ost down`, and then `ost up`.");
            return Err(Failure::new("team.needs_restart", message));
        }
        let missing = Vec::from_iter(running.people.iter().filter(|person| written.person(&person.handle).is_none()));
        let mut awaited = Vec::new();
        for &person in missing.iter().filter(|person| Some(&person.handle) != fired.as_ref()) {
            let items = self.office.items(Some(person.handle.clone())).await?;
            awaited.extend((!items.is_empty()).then(|| person.clone()));
        }
        let wanted =
            AdapterContext { team: Arc::new(staffing::with_absent(&written, awaited)), ..self.context.clone() };
        let team = Arc::new(self.registry.team_as_served(&wanted).await?.0);
        let context = AdapterContext { team: team.clone(), ..self.context.clone() };
        let mut change = None;
        if team != running {
            self.staff.agents.check(&self.registry, &context).await?;
            change = Some((self.registry.workplace(&context).await?, self.registry.vault_admin(&context).await?));
        }

        self.staff.away.retain(|handle, _| written.person(handle).is_none());
        for person in missing {
            self.see_off(person, team.person(&person.handle).is_some()).await;
        }
        let handed_back = match fired {
            Some(fired) => self.hand_back_tickets_of(&fired).await,
            None => Ok(Vec::new()),
        };
        let problem = handed_back.as_ref().err().map(ToString::to_string);
        let handed_back = handed_back.unwrap_or_default();
        if let Some((ports, vaults)) = change {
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
        self.staff.admit(&self.office, &self.context);
        for person in vault::outdated(&running, &self.context.team) {
            self.office.tend_vault(&person.handle).await;
        }
        self.staff.fill(&self.office, &self.registry, &self.context, &self.state).await?;
        let people = Vec::from_iter(written.people.iter().map(|person| &person.handle));
        Ok(answer(
            "The office works by the team file as it is now.",
            json!({ "people": people, "handedBack": handed_back, "problem": problem }),
        ))
    }

    /// Stops the agent of someone whom the file lacks. `has_work` says that the office keeps their place.
    async fn see_off(&mut self, person: &Person, has_work: bool) {
        let handle = &person.handle;
        self.staff.send_home(handle).await;
        if self.staff.away.insert(handle.clone(), self.context.clone()).is_none() && has_work {
            tracing::warn!("{handle} is not in the team file. Their work waits for them, or for `ost fire {handle}`.");
        }
        let dismiss = async {
            match self.registry.vault_admin(&self.context).await?.filter(|_| !has_work) {
                Some(admin) => admin.dismiss(person).await,
                None => Ok(()),
            }
        };
        dismiss.await.unwrap_or_else(|error| tracing::warn!("Could not take {handle}'s vault away. {error}"));
    }

    async fn hand_back_tickets_of(&self, fired: &Handle) -> PortResult<Vec<TicketKey>> {
        let Some(context) = self.staff.away.get(fired) else { return Ok(Vec::new()) };
        let Some(leaver) = context.team.person(fired) else { return Ok(Vec::new()) };
        let tickets = let_go(&self.registry, context, leaver).await;
        tickets.inspect_err(|error| tracing::warn!("Could not take {fired}'s vault or tickets away. {error}"))
    }
}
