//! What runs use, by day, person, model and ticket.

use std::fmt::Display;

use outstaff_core::ids::TicketKey;
use outstaff_core::office::Remembered;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::spend::{Period, Share, Tally, at_list_price};
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::Blocked;
use outstaff_core::work::ModelUsage;

use super::bed::{Bed, DAY, Flavour, HOUR, MINUTE, SECOND, used};

fn costs<T: Display>(shares: &[Share<T>]) -> Vec<String> {
    shares.iter().map(|share| format!("{} {}", share.of, share.used.cost())).collect()
}

fn total(bed: &Bed) -> String {
    bed.usage(30).total.cost().to_string()
}

fn fields_written(bed: &mut Bed) -> Vec<String> {
    bed.story().lines().filter(|line| line.contains("Agent tokens")).map(str::to_owned).collect()
}

fn sub_ticket(bed: &mut Bed, parent: Option<&TicketKey>) -> TicketKey {
    bed.file_with("ada", |ticket| (ticket.status, ticket.parent) = (Status::Backlog, parent.cloned()))
}

/// Sam spends this much on a ticket, and closes it.
fn work_on(bed: &mut Bed, key: &TicketKey, cents: u64) {
    bed.move_to("ada", key.as_str(), Status::Ready);
    bed.assign("ada", key.as_str(), "sam");
    bed.wait(10 * SECOND);
    bed.spend("sam", cents);
    bed.move_to("ada", key.as_str(), Status::Canceled);
}

#[test]
fn a_report_replaces_the_one_before_it_and_counts_once_whatever_repeats() {
    let mut bed = Bed::built_in();
    bed.stutters = true;
    bed.file("ada", "sam");
    let run = bed.offer("sam").run;
    bed.spend("sam", 30);
    bed.crash();
    bed.spend("sam", 50);
    bed.say("sam", AgentMessage::Spent { run, number: 1, usage: vec![used("big", 3000, Some(30))] });
    bed.say("kim", AgentMessage::Spent { run, number: 9, usage: vec![used("big", 1, Some(900))] });
    assert_eq!(total(&bed), "$0.50");

    let usage = vec![used("big", 5000, Some(45)), used("small", 100, Some(2))];
    bed.with_agent("sam", |agent| {
        agent.end(run, AgentMessage::Fail { run, error: "No.".into(), usage: usage.clone() })
    });
    assert_eq!(bed.store.item(1).run.unwrap().usage, usage);
    assert_eq!(costs(&bed.usage(1).models), ["big $0.45", "small $0.02"]);
    assert_eq!(bed.ticket_usage("ACME-1").total, usage.iter().sum());
}

#[test]
fn a_run_keeps_what_it_used_before_its_agent_restarted() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.spend("sam", 30);
    let run = bed.offer("sam").run;
    bed.restart_agent("sam");
    assert_eq!(bed.offer("sam").run, run);
    bed.say("sam", AgentMessage::Spent { run, number: 1, usage: vec![used("big", 500, Some(5))] });
    assert_eq!((total(&bed).as_str(), bed.ticket_usage("ACME-1").runs.len()), ("$0.35", 1));
}

#[test]
fn a_run_that_was_given_up_on_still_counts() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    let first = bed.offer("sam").run;
    bed.with_agent("sam", |agent| agent.habits.sends_no_heartbeat = true);
    bed.wait(11 * MINUTE);
    assert_ne!(bed.offer("sam").run, first);
    bed.say("sam", AgentMessage::Spent { run: first, number: 1, usage: vec![used("big", 700, Some(7))] });
    assert_eq!(total(&bed), "$0.07");
    assert!(bed.store.item(1).run.unwrap().usage.is_empty());
}

#[test]
fn a_price_is_the_runtimes_or_the_lists_or_unknown() {
    let cost = |model, cents| {
        let tokens = ModelUsage { output_tokens: 2000, cache_read_tokens: 10_000, ..used(model, 1000, cents) };
        at_list_price(ModelUsage { cache_creation_tokens: 4000, ..tokens }).cost_micro_usd
    };
    assert_eq!(cost("claude-sonnet-4-5-20250929", None), Some(3000 + 30_000 + 3000 + 15_000));
    assert_eq!(cost("claude-sonnet-4-5", Some(1)), Some(10_000));
    assert_eq!((cost("claude-sonnet-4-9", None), cost("sonnet", None)), (None, None));

    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.report("sam", vec![used("home-made", 500, None)]);
    assert_eq!((total(&bed).as_str(), bed.usage(1).total.cost_micro_usd), ("unknown", None));
    bed.report("sam", vec![used("home-made", 500, None), used("claude-haiku-4-5", 1_000_000, None)]);
    assert_eq!(total(&bed), "$1.00 + unknown");
    assert_eq!(costs(&bed.usage(1).models), ["claude-haiku-4-5 $1.00", "home-made unknown"]);
}

#[test]
fn absurd_figures_saturate() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.report("sam", vec![used("claude-opus-4-1", u64::MAX, None); 1000]);
    assert_eq!((bed.usage(1).total.tokens(), bed.usage(1).total.cost_micro_usd), (u64::MAX, Some(u64::MAX)));
    assert_eq!(bed.office.usage(Period::last(0), bed.place.now).unwrap_err().code, "usage.period");
}

#[test]
fn a_chat_counts_for_the_ticket_that_it_files_or_else_for_none() {
    let mut bed = Bed::chatty("sam", "");
    bed.write(1, None, "Hello.");
    bed.spend("sam", 3);
    bed.reply("Hello.");
    bed.write(2, None, "Please say hi.");
    bed.spend("sam", 10);
    bed.file_from_chat("Say hi", "sam", None);
    bed.spend("sam", 12);
    bed.reply("Filed.");
    bed.spend("sam", 100);
    assert_eq!(costs(&bed.ticket_usage("ACME-1").kinds), ["assigned $1.00", "chat $0.12"]);
    let usage = bed.usage(1);
    assert_eq!([costs(&usage.people), costs(&usage.unattributed)], [["sam $1.15"], ["sam $0.03"]]);
}

#[test]
fn a_report_has_each_day_and_the_dearest_tickets_of_those_days() {
    let mut bed = Bed::built_in();
    for cents in 1..=24 {
        let key = sub_ticket(&mut bed, None);
        work_on(&mut bed, &key, (cents * 7) % 25);
        bed.wait(if cents % 12 == 0 { DAY } else { MINUTE });
    }
    let usage = bed.usage(3);
    assert_eq!(Vec::from_iter(usage.days.iter().map(|day| day.used.cost().to_string())), ["$1.46", "$1.54", "$0.00"]);
    let dearest = Vec::from_iter(usage.tickets.iter().map(|ticket| ticket.used.cost().known.micros / 10_000));
    assert_eq!(dearest, Vec::from_iter((15..=24).rev()));
    assert_eq!(bed.usage(1).tickets, []);
    assert_eq!(usage.ever.iter().map(|share| share.used).sum::<Tally>(), usage.total);
    assert_eq!(bed.office.remembered(), Remembered::default());
}

#[test]
fn a_total_takes_in_three_levels_and_outlasts_the_tickets_records() {
    let mut bed = Bed::built_in();
    let mut line = vec![sub_ticket(&mut bed, None)];
    (0..4).for_each(|level| {
        let parent = line[level].clone();
        line.push(sub_ticket(&mut bed, Some(&parent)));
    });
    for (level, cents) in [(4, 1000), (3, 100), (1, 10), (0, 1)] {
        work_on(&mut bed, &line[level], cents);
    }
    bed.move_to("ada", "ACME-3", Status::Canceled);
    for _ in 0..2 {
        let usage = bed.ticket_usage("ACME-1");
        let costs = [usage.own, usage.sub_tickets[0].used, usage.total].map(|used| used.cost().to_string());
        assert_eq!(costs, ["$0.01", "$1.10", "$1.11"]);
        assert_eq!(bed.ticket_usage("ACME-2").total.cost().to_string(), "$11.10");
        bed.wait(16 * DAY);
    }
}

#[test]
fn the_tracker_gets_a_total_once_rounds_are_quiet_and_then_the_parents() {
    let mut bed = Bed::built_in();
    let parent = sub_ticket(&mut bed, None);
    bed.file_with("ada", |ticket| (ticket.assignee, ticket.parent) = (Some("sam".into()), Some(parent)));
    bed.spend("sam", 30);
    bed.wait(MINUTE);
    bed.fail("sam");
    assert_eq!(fields_written(&mut bed), [""; 0]);
    bed.comment("ada", "ACME-2", "Try again.");
    bed.wait(10 * SECOND);
    bed.spend("sam", 12);
    bed.hand_back("sam", Blocked);
    bed.crash();
    bed.wait(HOUR);
    insta::assert_snapshot!(fields_written(&mut bed).join("\n"));
}

#[test]
fn an_unknown_cost_is_not_written_and_both_switches_hold() {
    let written = |flavour, yaml| {
        let mut bed = Bed::new(flavour, "sam", yaml);
        bed.file("ada", "sam");
        bed.wait(3 * MINUTE);
        bed.report("sam", vec![used("home-made", 500, None)]);
        bed.hand_back("sam", Blocked);
        bed.wait(HOUR);
        (bed.usage(2).total.tokens(), fields_written(&mut bed).concat())
    };
    assert_eq!(written(Flavour::BuiltIn, ""), (500, "sam changed ACME-1 (set Agent tokens to 500)".into()));
    assert_eq!(written(Flavour::BuiltIn, "usage: { tracker_fields: false }"), (500, String::new()));
    assert_eq!(written(Flavour::BuiltIn, "usage: { track_cost: false }"), (0, String::new()));
    assert_eq!(written(Flavour::Outside, "usage: { track_cost: false }\nbudgets: { day: 1 }"), (500, String::new()));
}
