//! Quotas that run out, keys that are refused, and fallbacks.

use outstaff_core::office::Command;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::scheduler::{Hold, Setback};
use outstaff_core::work::UsageWindow;

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, DAY, HOUR, MINUTE, SECOND};

const WITH_FALLBACK: &str = "people: [
    { handle: sam, name: Sam, role: developer, model: opus, fallback: haiku, repos: { shop: write } },
    { handle: kim, name: Kim, role: developer, model: opus }]";

const UNTIMED: Setback = Setback::Quota { resets_at: None };

fn set_back(bed: &mut Bed, setback: Setback) {
    let offer = bed.offer("sam");
    let (run, on_fallback, reason) = (offer.run, offer.on_fallback, "The service says no.".to_owned());
    let message = AgentMessage::SetBack { run, setback, reason, on_fallback, usage: Vec::new() };
    bed.with_agent("sam", |agent| agent.end(run, message));
}

fn run_out_for(bed: &mut Bed, wait: std::time::Duration) {
    let resets_at = Some(bed.place.now + wait);
    set_back(bed, Setback::Quota { resets_at });
}

#[test]
fn without_a_fallback_the_queue_waits_for_the_reset_and_nothing_has_failed() {
    let mut bed = Bed::new(BuiltIn, "sam kim", "policies: { agent_loop_guard: { max_runs_per_subject_per_hour: 1 } }");
    bed.file("kim", "sam");
    bed.file("ada", "sam");
    for _ in 0..5 {
        run_out_for(&mut bed, 20 * MINUTE);
        bed.wait(19 * MINUTE);
        let items = bed.office.items(None, bed.place.now);
        assert!(items.iter().all(|it| it.failures == 0 && matches!(it.hold, Some(Hold::Quota { .. }))), "{items:#?}");
        bed.wait(MINUTE + SECOND);
    }
    assert_eq!(bed.offer("sam").run.to_string(), "w1.6");
    assert_eq!(bed.journal(1).iter().filter(|line| line.contains("The service says no.")).count(), 1);
}

#[test]
fn a_reset_that_is_not_named_is_tried_for_less_and_less_often() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    for minutes in [5, 10, 20, 40, 80, 160, 240, 240] {
        set_back(&mut bed, UNTIMED);
        bed.wait(minutes * MINUTE - SECOND);
        assert!(!bed.is_in_a_round("sam"), "{minutes}");
        bed.wait(2 * SECOND);
    }
    bed.deliver("sam");
    assert_eq!(bed.ticket("ACME-1"), "review ada");
}

#[test]
fn the_fallback_takes_over_at_once_in_a_session_of_its_own_until_the_reset() {
    let mut bed = Bed::new(BuiltIn, "sam kim", WITH_FALLBACK);
    bed.file("ada", "sam");
    let run = bed.offer("sam").run;
    bed.say("sam", AgentMessage::Session { run, session_id: "s1".into(), model: None });
    let full = UsageWindow { name: "five_hour".into(), utilization: 1.0, resets_at: None };
    bed.say("sam", AgentMessage::Usage { windows: vec![full] });
    run_out_for(&mut bed, HOUR);

    let offer = bed.offer("sam");
    assert!(offer.on_fallback && offer.interrupted && offer.resumable().is_none());
    bed.say("sam", AgentMessage::Session { run: offer.run, session_id: offer.storable("s2".into()), model: None });
    set_back(&mut bed, UNTIMED);
    assert!(!bed.is_in_a_round("sam"));
    bed.wait(5 * MINUTE + SECOND);
    assert_eq!(bed.offer("sam").resumable(), Some("s2".into()));
    bed.deliver("sam");

    bed.file("kim", "sam");
    assert!(bed.offer("sam").on_fallback, "the usual subscription's windows hold nothing back");
    bed.wait(HOUR);
    bed.deliver("sam");
    bed.file("ada", "sam");
    assert!(!bed.offer("sam").on_fallback);
}

#[test]
fn a_bad_key_stops_its_person_until_a_human_or_a_restart_says_otherwise() {
    let mut bed =
        Bed::chatty("sam kim", &format!("{WITH_FALLBACK}\nnotify: {{ webhooks: [{{ url: 'https://hooks.test' }}] }}"));
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    set_back(&mut bed, Setback::Fault);
    bed.write(1, None, "Hello?");
    bed.wait(DAY);

    assert!(!bed.is_in_a_round("sam"));
    assert_eq!(bed.office.needs_human(bed.place.now).stopped[0].reason, "The service says no.");
    assert_eq!(Vec::from_iter(bed.calls.iter().map(|call| &call["type"])), ["person.stopped"]);
    assert!(bed.posts().iter().any(|post| post.contains("I cannot start on this yet. My runtime cannot work.")));

    bed.steer(Command::Resume { person: Some("sam".into()) }).unwrap();
    assert!(bed.office.needs_human(bed.place.now).stopped.is_empty());
    set_back(&mut bed, Setback::Fault);
    bed.restart_agent("sam");
    assert!(bed.is_in_a_round("sam"));
    assert!(bed.office.items(None, bed.place.now).iter().all(|item| item.failures == 0));
}
