//! Answering questions: about the present from the core, about the past from the store.

use async_trait::async_trait;
use outstaff_core::doctor::StoredCheck;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{EventId, Handle, ItemId, TicketKey};
use outstaff_core::office::{
    Activity, Command, Health, ItemHistory, ItemView, NeedsHuman, Office as Mind, PersonView, ScheduleView, TraceFilter,
};
use outstaff_core::pipeline::Trace;
use outstaff_core::spend::{Family, Period, TicketUsage, UsageReport};
use outstaff_core::time::Timestamp;
use outstaff_ports::{OfficeQueries, Watcher};
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, oneshot};

use crate::Office;
use crate::turns::Mail;

pub(crate) fn stopped() -> Failure {
    Failure::new("office.stopped", "The office has stopped. Start it again.")
}

impl Office {
    /// Visits the core between two turns, and gives the answer once all that went before is committed.
    pub(crate) async fn visit<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&mut Mind, Timestamp) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let (reply, answered) = oneshot::channel();
        let visit = Mail::Visit(Box::new(|mind, now| {
            let answer = ask(mind, now);
            Box::new(|| reply.send(answer).unwrap_or(()))
        }));
        self.0.mailbox.send(visit).map_err(|_| stopped())?;
        answered.await.map_err(|_| stopped())
    }

    /// A visit that changes nothing, and so can be given up while the office waits out an outage.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Mind, Timestamp) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        tokio::select! {
            biased;
            answer = self.visit(question) => answer,
            error = self.0.outage.lasts(&*self.0.clock) => Err(Failure::new(
                "unavailable",
                format!("The office is waiting, and goes on by itself once this is mended. {error}"),
            )),
        }
    }

    /// Returns once the store has all that the office has decided.
    pub(crate) async fn catch_up(&self) -> Result<(), Failure> {
        self.visit(|_, _| ()).await
    }
}

#[async_trait]
impl OfficeQueries for Office {
    async fn people(&self) -> Result<Vec<PersonView>, Failure> {
        self.ask(|mind, now| mind.people(now)).await
    }

    async fn items(&self, person: Option<Handle>) -> Result<Vec<ItemView>, Failure> {
        self.ask(move |mind, now| {
            person.iter().try_for_each(|person| mind.check_person(person))?;
            Ok(mind.items(person.as_ref(), now))
        })
        .await?
    }

    async fn item(&self, id: ItemId) -> Result<ItemHistory, Failure> {
        self.ask(|_, _| ()).await?;
        let mut found = self.0.store.look_up(&ItemHistory::lookup(id)).await?;
        found.records.extend(self.0.store.look_up(&ItemHistory::lookup_runs(&found)).await?.records);
        ItemHistory::assemble(id, found)
    }

    async fn needs_human(&self) -> Result<NeedsHuman, Failure> {
        self.ask(|mind, now| mind.needs_human(now)).await
    }

    async fn health(&self) -> Result<Health, Failure> {
        self.ask(|mind, _| mind.health()).await
    }

    async fn usage(&self, period: Period) -> Result<UsageReport, Failure> {
        let report = self.ask(move |mind, now| mind.usage(period, now)).await??;
        let days = self.0.store.look_up(&report.lookup()).await?;
        Ok(report.filled(days))
    }

    async fn ticket_usage(&self, key: TicketKey) -> Result<TicketUsage, Failure> {
        let (team, mut family) = (self.ask(|mind, _| mind.team().clone()).await?, Family::default());
        loop {
            match family.usage(&key, &team.budgets) {
                Ok(usage) => return Ok(usage),
                Err(lookup) => family.found(self.0.store.look_up(&lookup).await?),
            }
        }
    }

    async fn doctor(&self) -> Result<Vec<StoredCheck>, Failure> {
        self.check_up().await
    }

    async fn schedules(&self) -> Result<Vec<ScheduleView>, Failure> {
        self.ask(|mind, now| mind.schedules(now)).await
    }

    async fn traces(&self, filter: TraceFilter) -> Result<Vec<Trace>, Failure> {
        self.ask(|_, _| ()).await?;
        Ok(self.0.store.traces(&filter).await?)
    }

    async fn trace(&self, event: EventId) -> Result<Option<Trace>, Failure> {
        self.ask(|_, _| ()).await?;
        Ok(self.0.store.trace(&event).await?)
    }

    async fn steer(&self, command: Command) -> Result<String, Failure> {
        self.visit(|mind, now| mind.steer(command, now)).await?
    }

    async fn watch(&self) -> Result<Box<dyn Watcher>, Failure> {
        Ok(Box::new(Subscription(self.0.activity.upgrade().ok_or_else(stopped)?.subscribe())))
    }
}

struct Subscription(broadcast::Receiver<Activity>);

#[async_trait]
impl Watcher for Subscription {
    async fn next(&mut self) -> Option<Activity> {
        loop {
            match self.0.recv().await {
                Err(RecvError::Lagged(_)) => {}
                received => return received.ok(),
            }
        }
    }
}
