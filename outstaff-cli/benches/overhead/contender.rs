//! The steps that both systems go through.

use std::collections::HashMap;
use std::fmt;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use outstaff_fixtures::footprint::{cpu_time, family, memory};
use outstaff_fixtures::timing::{millis, percentile, since_epoch};
use tokio::time::sleep;

pub(crate) const AGENTS: usize = 10;
const CLIENTS: usize = 8;
const WARM_STARTS: usize = 5;
const WARM_UP_TICKETS: usize = 5;

/// Looking for a result sooner would take a core from what is being timed.
const UNWATCHED: Duration = Duration::from_millis(100);

/// Each ticket finds an idle team: the last one's bookkeeping is over, and so is any process that it kept warm.
const REST: Duration = Duration::from_millis(1200);

/// A system that routes tickets to agents. Each of its agents logs the ticket and the time, and closes the ticket.
pub(crate) trait Contender {
    /// Returns once it is ready.
    async fn start(&mut self);
    /// Returns once the agents exist, with all that they need.
    async fn hire(&mut self);
    fn stop(&mut self);
    /// The process that has started all its others.
    fn pid(&self) -> u32;
    /// Gives the new ticket's key.
    async fn file(&self, title: String, agent: Option<usize>) -> String;
    /// Whether no agent has anything to do.
    async fn is_quiet(&self) -> bool;
    /// What the agents have logged.
    fn log(&self) -> String;
}

pub(crate) struct Plan {
    pub(crate) settle: Duration,
    pub(crate) idle: Duration,
    pub(crate) dispatched: usize,
    pub(crate) burst: usize,
    pub(crate) filed: usize,
}

pub(crate) struct Figure {
    pub(crate) name: &'static str,
    value: f64,
    is_rate: bool,
}

pub(crate) type Figures = Vec<Figure>;

impl Figure {
    pub(crate) fn times_better_than(&self, other: &Self) -> f64 {
        if self.is_rate { self.value / other.value } else { other.value / self.value }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:.*}", if self.value < 1.0 { 4 } else { 1 }, self.value))
    }
}

pub(crate) async fn measure(it: &mut impl Contender, plan: &Plan) -> Figures {
    let cost = |name, value| Figure { name, value, is_rate: false };
    let rate = |name, value| Figure { name, value, is_rate: true };

    let mut figures = vec![cost("first start, ms", timed(it.start()).await)];
    it.hire().await;
    let mut warm = Vec::new();
    for _ in 0..WARM_STARTS {
        it.stop();
        warm.push(timed(it.start()).await);
    }
    figures.push(cost("warm start, ms", percentile(&warm, 50)));

    sleep(plan.settle).await;
    let before = cpu_time(it.pid());
    sleep(plan.idle).await;
    let share = cpu_time(it.pid()).saturating_sub(before).div_duration_f64(plan.idle);
    figures.push(cost("idle CPU, % of a core", share * 100.0));
    figures.push(cost("idle memory, MiB", memory(it.pid())));
    figures.push(cost("idle processes", family(it.pid()).len() as f64));

    let took = dispatch(it, plan.dispatched).await;
    figures.push(cost("ticket to first command, p50, ms", percentile(&took, 50)));
    figures.push(cost("ticket to first command, p99, ms", percentile(&took, 99)));

    let per_second = |count: usize, millis: f64| count as f64 * 1000.0 / millis;
    figures.push(rate("burst, tickets finished a second", per_second(plan.burst, timed(burst(it, plan.burst)).await)));
    figures.push(cost("memory after the burst, MiB", memory(it.pid())));
    figures.push(rate("tickets filed a second", per_second(plan.filed, timed(file(it, plan.filed, false)).await)));
    it.stop();
    figures
}

async fn dispatch(it: &impl Contender, count: usize) -> Vec<f64> {
    let mut took = Vec::new();
    for number in 0..WARM_UP_TICKETS + count {
        let sent = since_epoch();
        let key = it.file(format!("ticket {number}"), Some(number % AGENTS)).await;
        sleep(UNWATCHED).await;
        until(async || starts(it).contains_key(&key)).await;
        until(async || it.is_quiet().await).await;
        took.push((starts(it)[&key] - sent) * 1000.0);
        sleep(REST).await;
    }
    took.split_off(WARM_UP_TICKETS)
}

async fn burst(it: &impl Contender, count: usize) {
    let expected = it.log().lines().count() + count;
    file(it, count, true).await;
    while it.log().lines().count() < expected {
        sleep(Duration::from_millis(10)).await;
    }
    until(async || it.is_quiet().await).await;
    assert_eq!((starts(it).len(), it.log().lines().count()), (expected, expected), "each ticket runs once");
}

async fn file(it: &impl Contender, count: usize, assigned: bool) {
    let one = |number| it.file(format!("one of many, {number}"), assigned.then_some(number % AGENTS));
    stream::iter(0..count).map(one).buffer_unordered(CLIENTS).count().await;
}

/// When each ticket's first command ran, in seconds since the epoch.
fn starts(it: &impl Contender) -> HashMap<String, f64> {
    let start = |line: &str| line.split_once(' ').map(|(key, at)| (key.to_owned(), at.parse().unwrap()));
    it.log().lines().filter_map(start).collect()
}

/// Looks less often as time passes, so that the looking costs little beside what is waited for.
pub(crate) async fn until(mut holds: impl AsyncFnMut() -> bool) {
    let began = Instant::now();
    while !holds().await {
        assert!(began.elapsed() < Duration::from_secs(180), "it has stalled");
        sleep((began.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(50))).await;
    }
}

async fn timed(work: impl Future<Output = ()>) -> f64 {
    let began = Instant::now();
    work.await;
    millis(began.elapsed())
}
