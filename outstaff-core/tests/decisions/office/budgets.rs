//! The warning, the hard stop, and going on.

use outstaff_core::ids::ItemId;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::scheduler::Hold;
use outstaff_core::spend::BudgetSpan;
use outstaff_core::ticket::Status;
use outstaff_core::time::Timestamp;
use outstaff_core::work::HandBackStatus::Blocked;

use super::bed::{Bed, DAY, Flavour, HOUR, MINUTE, SECOND, hand_back, team, used};

fn with(budgets: &str) -> Bed {
    Bed::new(Flavour::BuiltIn, "sam kim", &format!("budgets: {budgets}"))
}

fn change_to(bed: &mut Bed, budgets: &str) {
    bed.crash_into(team(Flavour::BuiltIn, "sam kim", &format!("budgets: {budgets}")));
}

fn hold(bed: &Bed, item: u64) -> Option<Hold> {
    bed.office.items(None, bed.place.now).into_iter().find(|it| it.id == ItemId(item)).unwrap().hold
}

fn used_up(bed: &Bed) -> Vec<String> {
    bed.office.needs_human(bed.place.now).budgets.iter().map(|it| format!("{} holds {}", it.name(), it.held)).collect()
}

#[test]
fn the_teams_day_warns_once_stops_everyone_and_ends_at_midnight() {
    let mut bed = Bed::chatty("sam kim", "budgets: { day: 10 }");
    bed.file("ada", "sam");
    bed.file("bob", "kim");
    bed.story();
    bed.spend("kim", 400);
    bed.spend("sam", 399);
    assert_eq!(bed.posts(), [""; 0]);
    bed.spend("sam", 400);
    bed.crash();
    bed.spend("sam", 500);
    bed.spend("sam", 610);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 queued", "w2 kim assigned ACME-2 queued"]);
    bed.crash();
    bed.write(1, None, "Are you there?");
    bed.wait(HOUR);
    insta::assert_snapshot!(format!("{}\n\n{}", bed.posts().join("\n"), bed.story()));
    assert_eq!(used_up(&bed), ["the team's daily budget holds 3"]);
    assert_eq!(bed.place.tickets[&"ACME-2".into()].comments.len(), 1);

    let midnight = hold(&bed, 1).unwrap().until().unwrap();
    bed.wait(midnight.since(bed.place.now) - SECOND);
    assert!(!bed.is_in_a_round("kim"));
    bed.wait(SECOND);
    assert!(bed.offer("kim").interrupted && bed.is_in_a_round("sam"));
    assert_eq!((used_up(&bed).len(), bed.store.item(2).failures), (0, 0));
}

#[test]
fn a_persons_month_holds_only_them_until_it_is_raised() {
    let mut bed = with("{ people: { sam: { month: 5 } } }");
    bed.file("ada", "sam");
    bed.file("ada", "kim");
    bed.spend("kim", 900);
    bed.spend("sam", 500);
    assert!(matches!(hold(&bed, 1), Some(Hold::Budget { span: BudgetSpan::Month, personal: true, .. })));
    bed.wait(DAY);
    assert_eq!((bed.is_in_a_round("sam"), bed.is_in_a_round("kim")), (false, true));
    change_to(&mut bed, "{ people: { sam: { month: 5.01 } } }");
    bed.spend("sam", 1);
    assert!(!bed.is_in_a_round("sam"));
    let first = hold(&bed, 1).unwrap().until().unwrap();
    assert!(first.to_string().ends_with("-01 00:00:00 UTC"), "{first}");
    bed.hand_back("kim", Blocked);
    bed.wait(first.since(bed.place.now));
    assert!(bed.is_in_a_round("sam"));
}

#[test]
fn a_tickets_budget_holds_that_ticket_alone_and_for_good() {
    let mut bed = with("{ ticket: 2 }");
    bed.file("ada", "sam");
    bed.spend("sam", 200);
    bed.wait(40 * DAY);
    bed.crash();
    assert_eq!(hold(&bed, 1), Some(Hold::Budget { span: BudgetSpan::Ticket, personal: false, until: None }));
    assert_eq!(used_up(&bed), ["the team's budget for ACME-1 holds 1"]);
    bed.file("ada", "sam");
    assert_eq!(bed.offer("sam").ticket.unwrap().as_str(), "ACME-2");
    bed.hand_back("sam", Blocked);

    change_to(&mut bed, "{ ticket: 3, people: { kim: { ticket: 0.5 } } }");
    assert_eq!(bed.offer("sam").ticket.unwrap().as_str(), "ACME-1");
    bed.spend("sam", 100);
    bed.move_to("ada", "ACME-1", Status::Canceled);
    assert_eq!(used_up(&bed), [""; 0]);
}

#[test]
fn a_lowered_budget_stops_the_round_under_way_and_none_lets_nothing_start() {
    let mut bed = with("{ day: 10 }");
    bed.file("ada", "sam");
    bed.spend("sam", 300);
    change_to(&mut bed, "{ day: 2 }");
    assert!(!bed.is_in_a_round("sam"));

    let mut bed = with("{ day: 0 }");
    bed.file("ada", "sam");
    bed.wait(2 * DAY);
    assert!(bed.agents[&"sam".into()].started.is_empty());
}

#[test]
fn a_round_that_ends_over_the_budget_keeps_its_ending() {
    let mut bed = with("{ day: 1 }");
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    let run = bed.offer("sam").run;
    let AgentMessage::Handback(mut back) = hand_back(run, Blocked, Vec::new()) else { unreachable!() };
    back.usage = vec![used("big", 100, Some(150))];
    bed.with_agent("sam", |agent| agent.end(run, AgentMessage::Handback(back)));
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w2 sam assigned ACME-2 queued", "w1 sam assigned ACME-1 blocked"]);
}

#[test]
fn days_begin_in_the_teams_time_zone_across_a_change_of_clocks() {
    let mut bed = with("{ day: 1, timezone: Europe/Madrid }");
    let at = |text: &str| Timestamp::read(text, Timestamp(0), jiff::tz::TimeZone::UTC).unwrap();
    bed.sleep(at("2031-03-29T23:30Z").since(bed.place.now));
    bed.file("ada", "sam");
    bed.spend("sam", 100);
    assert_eq!(bed.usage(1).days[0].of.to_string(), "2031-03-30");
    assert_eq!(hold(&bed, 1).unwrap().until(), Some(at("2031-03-30T22:00Z")));
}
