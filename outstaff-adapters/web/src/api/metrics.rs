//! The office's figures for Prometheus, taken from its queries at each scrape.

use std::sync::atomic::AtomicU64;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use outstaff_core::failure::Failure;
use outstaff_core::office::{Health, NeedsHuman, PersonView};
use outstaff_core::spend::{BudgetSpan, Period, Share, UsageReport};
use outstaff_core::team::Usd;
use outstaff_ports::OfficeQueries;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) async fn metrics(office: &dyn OfficeQueries) -> Result<Response, Failure> {
    let (people, needs, health, usage) =
        tokio::try_join!(office.people(), office.needs_human(), office.health(), office.usage(Period::last(1)))?;
    let mut figures = Figures(Registry::with_prefix("outstaff"));
    figures.of_people(&people);
    figures.of_needs(&needs);
    figures.of_health(&health);
    figures.of_usage(&usage);
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &figures.0).expect("a string takes any text");
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text).into_response())
}

struct Figures(Registry);

impl Figures {
    /// Adds a gauge, and gives what sets its value for some values of these labels.
    fn gauge<const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        labels: [&'static str; N],
    ) -> impl Fn([&str; N], f64) + use<N> {
        let family = Family::<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>::default();
        self.0.register(name, help, family.clone());
        move |values, value| {
            family.get_or_create(&labels.into_iter().zip(values.map(str::to_owned)).collect()).set(value);
        }
    }

    fn of_people(&mut self, people: &[PersonView]) {
        let connected = self.gauge("agent_connected", "Whether an agent's process is connected", ["person"]);
        let paused = self.gauge("agent_paused", "Whether an agent, or the whole team, is paused", ["person"]);
        let items = self.gauge("work_items", "Work items that are running or queued", ["person", "state"]);
        let used = self.gauge("subscription_used_ratio", "The fullest window of a subscription", ["person"]);
        for person in people {
            let handle = person.handle.as_str();
            connected([handle], person.connected.into());
            paused([handle], person.paused.into());
            items([handle, "running"], person.current.len() as f64);
            items([handle, "queued"], person.queued as f64);
            person.usage.iter().for_each(|window| used([handle], window.utilization));
        }
    }

    fn of_needs(&mut self, needs: &NeedsHuman) {
        let waiting = self.gauge("needs_human", "What will not move until a human acts", ["what"]);
        waiting(["ticket"], (needs.tickets.len() + needs.more_tickets) as f64);
        waiting(["pr"], needs.prs.len() as f64);
        waiting(["item"], needs.items.len() as f64);
        waiting(["event"], needs.events_given_up as f64);
        waiting(["budget"], needs.budgets.len() as f64);
    }

    fn of_health(&mut self, health: &Health) {
        let up = self.gauge("source_up", "Whether a source answered its last poll", ["source"]);
        let read_at = self.gauge("source_read_timestamp_seconds", "When a source last answered", ["source"]);
        for source in &health.sources {
            up([source.source.as_str()], source.error.is_none().into());
            read_at([source.source.as_str()], source.read_at.0 as f64 / 1e3);
        }
        let backlog = self.gauge("backlog", "Events to judge, and acts and webhook calls to deliver", ["what"]);
        backlog(["event"], health.pending_events as f64);
        backlog(["act"], health.owed_acts as f64);
        backlog(["call"], health.owed_calls as f64);
    }

    /// Totals are gauges, since the end of a turn can correct them downwards, which a counter would take for a reset.
    fn of_usage(&mut self, usage: &UsageReport) {
        let tokens = self.gauge("tokens", "Tokens ever used", ["person", "model", "sort"]);
        let unpriced = self.gauge("unpriced_tokens", "Those of them with no known price", ["person", "model"]);
        let cost = self.gauge("cost_usd", "What the others cost at list prices", ["person", "model"]);
        for Share { of: (person, model), used } in &usage.ever {
            let (person, model) = (person.as_str(), model.as_str());
            tokens([person, model, "input"], used.input_tokens as f64);
            tokens([person, model, "output"], used.output_tokens as f64);
            tokens([person, model, "cache_read"], used.cache_read_tokens as f64);
            tokens([person, model, "cache_creation"], used.cache_creation_tokens as f64);
            unpriced([person, model], used.unpriced_tokens as f64);
            used.cost_micro_usd.into_iter().for_each(|micros| cost([person, model], Usd { micros }.approximately()));
        }
        let limit = self.gauge("budget_limit_usd", "A budget; the team's has no person", ["span", "person"]);
        let spent = self.gauge("budget_spent_usd", "What is spent of a budget", ["span", "person"]);
        for budget in usage.budgets.iter().filter(|budget| budget.span != BudgetSpan::Ticket) {
            let labels = [budget.span.as_str(), budget.person.as_ref().map_or("", |person| person.as_str())];
            limit(labels, budget.limit.approximately());
            spent(labels, budget.spent.approximately());
        }
    }
}
