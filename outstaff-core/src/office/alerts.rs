//! Calling the team's webhooks when something needs a human. Each call is kept until it is answered.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::timers::Timer;
use super::{Effect, ItemView, Level, Office, RecordKey, StoppedPerson, WaitingPr};
use crate::ids::EventId;
use crate::scheduler::Item;
use crate::spend::{BudgetState, BudgetView};
use crate::team::Webhook;
use crate::text::{clip, first_line};
use crate::ticket::Status;
use crate::time::Timestamp;
use crate::world::{PrRecord, TicketRecord};

const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);
const TRIED_FOR: Duration = Duration::from_secs(3 * 24 * 60 * 60);

/// The most calls that wait. Beyond that the oldest is dropped.
const MOST_WAITING: usize = 1000;

/// The most characters of a title or a reason in a call's text.
const LINE_CHARS: usize = 300;

/// The most characters of a reason in its data.
const REASON_CHARS: usize = 2000;

/// A call to a webhook that has yet to succeed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Alert {
    /// Tells it from the others.
    pub number: u64,
    /// The same in every attempt, so that a receiver can drop repeats.
    pub id: String,
    /// The JSON to send.
    pub body: String,
    url: String,
    pub(super) raised_at: Timestamp,
    attempts: u32,
    /// Why the last attempt failed.
    pub(super) error: Option<String>,
}

/// What needs a human.
pub(super) enum Need<'a> {
    Ticket(&'a TicketRecord),
    Pr(&'a PrRecord),
    Item(&'a Item),
    Event(&'a EventId),
    Budget(&'a BudgetView),
    Person(&'a StoppedPerson),
}

impl Office {
    /// Has every webhook called, once this is committed.
    pub(super) fn alert(&mut self, need: Need<'_>, text: String) {
        let team = self.team.clone();
        if team.notify.webhooks.is_empty() {
            return;
        }
        let (sort, mut data) = match need {
            Need::Ticket(it) if it.status == Status::Blocked => ("ticket.blocked", json!(self.waiting_ticket(it))),
            Need::Ticket(it) => ("ticket.review", json!(self.waiting_ticket(it))),
            Need::Pr(pr) => ("pr.review", json!(WaitingPr::from(pr))),
            Need::Item(item) => ("item.blocked", json!(ItemView::from(item))),
            Need::Event(id) => ("event.given_up", json!({ "id": id })),
            Need::Budget(budget) if budget.state == BudgetState::UsedUp => ("budget.used_up", json!(budget)),
            Need::Budget(budget) => ("budget.low", json!(budget)),
            Need::Person(stopped) => ("person.stopped", json!(stopped)),
        };
        if let Some(serde_json::Value::String(reason)) = data.get_mut("reason") {
            *reason = clip(reason, REASON_CHARS).into_owned();
        }
        // It has the time, since a receiver may remember the ids of an earlier store.
        let number = self.number();
        let id = format!("ost_{}_{number}", self.now.0);
        let body =
            json!({ "id": id, "type": sort, "at": self.now, "team": team.team.name, "text": text, "data": data });
        for Webhook { url, .. } in &team.notify.webhooks {
            let (number, id, body, url) = (self.number(), id.clone(), body.to_string(), url.clone());
            self.alerts.insert(number, Alert { number, id, body, url, raised_at: self.now, attempts: 0, error: None });
            self.memory.touch(RecordKey::Alert(number));
            self.call(number);
        }
        while let Some(&oldest) = self.alerts.keys().nth_back(MOST_WAITING) {
            self.drop_alert(oldest, Some("too many others are waiting"));
        }
    }

    /// Alerts to a ticket that has just come to wait for a human. One that the office had not seen before is not news.
    pub(super) fn alert_if_waiting(&mut self, ticket: &TicketRecord) {
        let Some(earlier) = self.world.ticket(&ticket.key).filter(|_| !self.team.notify.webhooks.is_empty()) else {
            return;
        };
        if self.waits_for_a_human(ticket) && (earlier.status != ticket.status || !self.waits_for_a_human(earlier)) {
            let state = if ticket.status == Status::Blocked { "is blocked" } else { "waits for review" };
            let text = format!("{} {state}: {}", ticket.key, first_line(&ticket.title, LINE_CHARS));
            self.alert(Need::Ticket(ticket), text);
        }
    }

    /// Alerts to a pull request that has just been opened for review, unless its ticket will show that.
    pub(super) fn alert_to_delivery(&mut self, pr: &PrRecord) {
        if self.is_unticketed_delivery(pr) {
            self.alert(Need::Pr(pr), format!("{} waits for review: {}", pr.id, first_line(&pr.title, LINE_CHARS)));
        }
    }

    /// Alerts to an item that has just been blocked, unless its ticket will show that.
    pub(super) fn alert_to_block(&mut self, item: &Item) {
        if item.ticket.is_none() || !item.kind.hands_ticket_back() {
            let reason = first_line(item.reason.as_deref().unwrap_or_default(), LINE_CHARS);
            self.alert(Need::Item(item), format!("{}'s work item {} is blocked: {reason}", item.person, item.id));
        }
    }

    /// A start, or a changed team file, may have mended what was wrong, so the call is tried at once.
    pub(super) fn restore_alert(&mut self, alert: Alert) {
        self.timers.set(Timer::Alert(alert.number), Some(self.now));
        self.alerts.insert(alert.number, alert);
    }

    pub(super) fn call(&mut self, number: u64) {
        let Some(alert) = self.alerts.get(&number) else { return };
        match self.team.notify.webhooks.iter().find(|webhook| webhook.url == alert.url) {
            Some(webhook) => self.effects.push(Effect::Call { webhook: webhook.clone(), alert: alert.clone() }),
            None => self.drop_alert(number, Some("its webhook is no longer in the team file")),
        }
    }

    pub(super) fn called(&mut self, number: u64, error: Option<String>) {
        let Some(alert) = self.alerts.get_mut(&number) else { return };
        let Some(error) = error else { return self.drop_alert(number, None) };
        if self.now.since(alert.raised_at) >= TRIED_FOR {
            return self.drop_alert(number, Some(&format!("it has failed for three days: {error}")));
        }
        let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(alert.attempts)).min(LONGEST_PAUSE);
        let line =
            format!("notify: the call {} failed, and is tried again in {} s: {error}", alert.id, pause.as_secs());
        let level = if alert.error.replace(error).is_none() { Level::Warn } else { Level::Debug };
        alert.attempts = alert.attempts.saturating_add(1);
        self.memory.touch(RecordKey::Alert(number));
        self.timers.set(Timer::Alert(number), Some(self.now + pause));
        self.log(level, line);
    }

    fn drop_alert(&mut self, number: u64, why_unsent: Option<&str>) {
        self.timers.set(Timer::Alert(number), None);
        self.memory.touch(RecordKey::Alert(number));
        if let Some((alert, why)) = self.alerts.remove(&number).zip(why_unsent) {
            self.log(Level::Error, format!("notify: gave up the call {}: {why}", alert.id));
        }
    }
}
