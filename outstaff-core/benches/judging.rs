//! How many events one core judges in a second: `cargo bench -p outstaff-core --bench judging`.

#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock and its scenarios")]

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/decisions/policies/teams.rs"]
mod teams;

use std::hint::black_box;
use std::time::Instant;

use outstaff_core::pipeline::Trace;

/// A hundred events, in about the shares in which a ticket's way from filed to merged raises them.
const MIX: [(usize, &str); 19] = [
    (7, "assigned_to_assignee/holds"),
    (12, "assigned_to_assignee/holds_for_an_echo_that_wakes_nobody"),
    (12, "subtickets_in_review_move_parent/holds"),
    (6, "ticket_comment_to_agent/holds"),
    (4, "ticket_comment_to_mentioned_agent/holds"),
    (4, "ticket_comment_to_last_worker/by_a_teammate"),
    (6, "start_marks_active/holds"),
    (5, "start_marks_active/holds_on_a_pull_request"),
    (7, "hand_back_done/holds"),
    (1, "hand_back_done/holds_and_takes_the_other_tickets_along"),
    (2, "hand_back_silent_restores/holds"),
    (1, "hand_back_blocked_to_pm/holds"),
    (6, "opened_to_review/holds.solo"),
    (7, "review_to_author/holds"),
    (6, "merge_ready/off_by_default"),
    (2, "ci_failed_to_author/holds"),
    (5, "merged_closes_ticket/holds"),
    (5, "subticket_closed_to_agent/holds"),
    (2, "chat_to_addressed/holds"),
];

const OWN_POLICY: &str = "{ id: release_freeze, on: [ticket.assigned, ticket.created],
    when: { assignee_kind: agent, has_label: frozen }, then: { suppress: { person: assignee } } }";

const BATCHES: usize = 200;
const MIXES_IN_A_BATCH: usize = 20;

fn main() {
    let pipeline = teams::full_with_own(&[OWN_POLICY]);
    let mut mix = Vec::new();
    for (share, name) in MIX {
        let path = format!("{}/../fixtures/scenarios/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let source = std::fs::read_to_string(path).expect("the scenario exists");
        mix.extend(std::iter::repeat_n(teams::judged(&pipeline, &source).trace, share));
    }
    let judge = |met: &Trace| pipeline.judge(met.event.clone(), met.situation.clone());
    measure("judged, with its trace", &mix, judge);
    measure("and the trace written as JSON", &mix, |met| serde_json::to_vec(&judge(met)));
}

fn measure<T>(what: &str, mix: &[Trace], work: impl Fn(&Trace) -> T) {
    let events = mix.len() * MIXES_IN_A_BATCH;
    let mut rates = [(); BATCHES].map(|()| {
        let start = Instant::now();
        mix.iter().cycle().take(events).for_each(|met| drop(black_box(work(black_box(met)))));
        events as f64 / start.elapsed().as_secs_f64()
    });
    rates.sort_by(f64::total_cmp);
    let (median, best) = (rates[BATCHES / 2], rates[BATCHES - 1]);
    println!("{what}: {median:.0} events a second in the median of {BATCHES} batches, {best:.0} in the best");
}
