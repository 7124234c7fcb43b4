//! What a step costs the office, in a small team and in a large one: `cargo bench -p outstaff-core --bench steps`.
//!
//! A step is a ticket that is assigned, offered, accepted and handed back, with the acts and echoes that go with that.
//! Only the time inside the office counts, not that of its store, its ports or its agents.

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/decisions/office/bed/mod.rs"]
mod bed;

use std::process::ExitCode;
use std::time::Duration;

use bed::{Bed, Flavour, team};
use outstaff_core::protocol::Offer;
use outstaff_core::work::HandBackStatus;

const BATCHES: usize = 20;
const STEPS: usize = 100;

struct Workload {
    bed: Bed,
    people: Vec<String>,
    tickets: usize,
    steps: usize,
    best: Duration,
}

impl Workload {
    fn new(people: usize, tickets: usize) -> Self {
        let people: Vec<_> = (0..people).map(|number| format!("dev{number}")).collect();
        let mut bed = Bed::unstarted(Flavour::BuiltIn, team(Flavour::BuiltIn, &people.join(" "), ""));
        for _ in 0..tickets {
            bed.file("ada", "ada");
        }
        let bed = bed.started();
        assert_eq!(bed.office.remembered().tickets, tickets);
        Self { bed, people, tickets, steps: 0, best: Duration::MAX }
    }

    fn step(&mut self) {
        self.steps += 1;
        // A stride that spreads the steps over all tickets, so that the large team gets no help from the CPU's cache.
        let key = format!("ACME-{}", self.steps * 7919 % self.tickets + 1);
        let person = &self.people[self.steps % self.people.len()];
        self.bed.assign("ada", &key, person);
        let Offer { run, subject, .. } = self.bed.offer(person);
        self.bed.with_agent(person, |agent| agent.end(run, bed::hand_back(run, HandBackStatus::Done, vec![subject])));
        assert_eq!(self.bed.ticket(&key), "review ada");
        // The small team's tickets come round again, and must not bring more context than the large team's.
        self.bed.place.tickets.get_mut(&key.into()).expect("it was filed").comments.clear();
    }

    fn batch(&mut self) {
        self.bed.spent = Duration::ZERO;
        (0..STEPS).for_each(|_| self.step());
        self.best = self.best.min(self.bed.spent / STEPS as u32);
    }
}

fn main() -> ExitCode {
    let mut workloads = [Workload::new(10, 100), Workload::new(1000, 100_000)];
    // Taking turns and keeping the best batch evens out a busy machine.
    for _ in 0..BATCHES {
        workloads.iter_mut().for_each(Workload::batch);
    }
    for Workload { people, tickets, best, .. } in &workloads {
        println!("{:>5} people, {tickets:>6} live tickets: {best:.0?} a step", people.len());
    }
    let ratio = workloads[1].best.div_duration_f64(workloads[0].best);
    println!("The large team's step costs {ratio:.2} times the small one's. The goal is at most 2.");
    if ratio <= 2.0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
