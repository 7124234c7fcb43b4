//! What holds in every story. `PROPTEST_CASES=5000` tries more of them.

use std::collections::HashSet;

use outstaff_core::event::{Actor, Happening, Source};
use outstaff_core::ids::ItemId;
use outstaff_core::office::{ItemView, Office, Record, RecordKey, Remembered};
use outstaff_core::pipeline::{Pipeline, Trace};
use outstaff_core::policies::Proposal;
use outstaff_core::ticket::{Status, Ticket};
use outstaff_core::work::{HandBackStatus, ItemStatus, WorkKind};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::bed::{Bed, HOUR};
use super::random_story::{Story, open_prs, recover, stories};

/// Each property has its own seed, and so its own stories.
fn for_all_stories(seed: u64, property: impl Fn(&Story)) {
    let cases = cases_asked_for().unwrap_or(64);
    let config = Config { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() };
    let holds = |story| {
        property(&story);
        Ok(())
    };
    if let Err(failure) = TestRunner::new(config).run(&stories(), holds) {
        panic!("{failure}");
    }
}

#[expect(clippy::disallowed_methods, reason = "it only sets how long the tests run")]
fn cases_asked_for() -> Option<u32> {
    std::env::var("PROPTEST_CASES").ok()?.parse().ok()
}

fn lanes_are_within_their_limits(bed: &mut Bed) {
    let people = bed.office.people(bed.place.now);
    assert!(people.iter().all(|person| person.current.len() <= 1), "{:?}", bed.work());
    let merges = |item: &&ItemView| item.kind == WorkKind::Merge;
    assert!(people.iter().flat_map(|person| &person.current).filter(merges).count() <= 1, "{:?}", bed.work());
}

fn only_others_who_are_trusted_wake(trace: &Trace) {
    let event = &trace.event;
    for decision in &trace.decisions {
        if let Proposal::Wake(wake) = &decision.what {
            let is_untrusted = |actor: &Actor| actor.to_string() == "eve";
            assert!(!event.actor.is(&wake.person) && event.echo.is_none(), "{trace:?}");
            assert!(!is_untrusted(&event.actor) && !event.what.closed_by().is_some_and(is_untrusted), "{trace:?}");
            assert!(!event.actor.is_automation(), "{trace:?}");
        }
    }
}

/// Each comment that woke an agent reached a round of theirs, unless its item was called off or blocked.
fn no_feedback_is_lost(bed: &Bed, traces: &[Trace]) {
    let items =
        bed.store.records.keys().filter_map(|key| if let RecordKey::Item(id) = key { Some(id.0) } else { None });
    let items: Vec<_> = items.map(|number| bed.store.item(number)).collect();
    let ended_early = |id: Option<ItemId>| {
        let mut family = items.iter().filter(|item| Some(item.id) == id || item.parent == id);
        let was_stopped =
            |number| bed.journal(number).iter().any(|line| line.starts_with("ACME-") && line.contains(" was "));
        family.any(|item| item.status != ItemStatus::Done || was_stopped(item.id.0))
    };
    for trace in traces {
        for (decision, said) in
            trace.decisions.iter().flat_map(|it| trace.event.feedback().into_iter().map(move |said| (it, said)))
        {
            if let (Proposal::Wake(wake), Some(_)) = (&decision.what, &said.comment) {
                let heard = bed.agents[&wake.person].started.iter().any(|offer| offer.context.feedback.contains(&said));
                assert!(heard || ended_early(decision.item_id), "{} never heard {}", wake.person, trace.event.id);
            }
        }
    }
}

/// The office has each open ticket as the tracker has it.
fn tickets_are_known_as_they_are(bed: &Bed) {
    for ticket in bed.place.tickets.values().map(|detail| &detail.ticket).filter(|it| !it.status.is_closed()) {
        let Some(Record::Ticket(known)) = bed.store.record(&RecordKey::Ticket(ticket.key.clone())) else { panic!() };
        assert_eq!(known.standing(), ticket.standing(), "{}", ticket.key);
    }
}

/// Whether a ticket that an agent has may rightly stay untouched: since a trusted human last gave it out, the agent has
/// said that it needs nothing, or someone whose moves start no work has had a hand in it.
fn may_lie_still(ticket: &Ticket, traces: &[Trace]) -> bool {
    let on_it = traces.iter().filter(|trace| trace.situation.ticket.as_ref().is_some_and(|it| it.key == ticket.key));
    let verdict = |trace: &Trace| match &trace.event.what {
        _ if trace.event.echo.is_some() => None,
        Happening::TicketCreated { .. } | Happening::TicketAssigned { .. } | Happening::TicketMoved { .. } => {
            Some(!trace.event.actor.is_trusted_human())
        }
        Happening::AgentHandedBack { round, ending } => {
            (ending.status == HandBackStatus::Silent || !round.kind.takes_ticket()).then_some(true)
        }
        _ => None,
    };
    on_it.rev().find_map(verdict).unwrap_or(false)
}

#[test]
fn once_faults_stop_every_assigned_ticket_ends_with_a_human_or_closed() {
    for_all_stories(1, |story| {
        let mut bed = story.bed();
        story.play(&mut bed, |_| ());
        recover(&mut bed);
        let traces = bed.store.traces();
        traces.iter().for_each(only_others_who_are_trusted_wake);
        no_feedback_is_lost(&bed, &traces);
        tickets_are_known_as_they_are(&bed);

        let blocked = bed.office.items(None, bed.place.now).into_iter().filter_map(|item| item.ticket);
        let blocked: HashSet<_> = blocked.collect();
        let tickets: Vec<_> = bed.place.tickets.values().map(|detail| detail.ticket.clone()).collect();
        for ticket in tickets.iter().filter(|it| matches!(it.status, Status::Ready | Status::Active)) {
            let with_an_agent = ticket.assignee.as_ref().is_some_and(|it| bed.agents.contains_key(&it.as_str().into()));
            let has_relatives = ticket.parent.is_some() || !ticket.children.is_empty();
            let is_fine =
                !with_an_agent || has_relatives || blocked.contains(&ticket.key) || may_lie_still(ticket, &traces);
            assert!(is_fine, "{} is stranded as {}:\n{}", ticket.key, bed.ticket(ticket.key.as_str()), bed.story());
        }
        assert_eq!(bed.office.health().owed_acts, 0);
    });
}

#[test]
fn no_lane_is_ever_over_its_limit_and_memory_is_empty_once_all_is_closed() {
    for_all_stories(2, |story| {
        let mut bed = story.bed();
        story.play(&mut bed, lanes_are_within_their_limits);
        let is_open = |ticket: &&Ticket| !ticket.status.is_closed();
        loop {
            let tickets = bed.place.tickets.values().map(|detail| &detail.ticket).filter(is_open);
            for key in tickets.map(|ticket| ticket.key.clone()).collect::<Vec<_>>() {
                bed.move_to("ada", key.as_str(), Status::Canceled);
            }
            open_prs(&bed).into_iter().for_each(|number| bed.close_pr("ada", number));
            recover(&mut bed);
            if open_prs(&bed).is_empty() && !bed.place.tickets.values().any(|it| is_open(&&it.ticket)) {
                break;
            }
        }
        bed.sleep(15 * 24 * HOUR);
        assert_eq!(bed.office.remembered(), Remembered::default(), "{:?}\n{}", bed.work(), bed.story());
        bed.crash();
        bed.settle();
        assert_eq!(bed.office.remembered(), Remembered::default());
    });
}

#[test]
fn a_restart_after_any_commit_rebuilds_the_same_queue() {
    for_all_stories(3, |story| {
        let mut commits = 0;
        story.play(&mut story.bed(), |bed| {
            bed.turn(true);
            if std::mem::replace(&mut commits, bed.store.commits) == commits {
                return;
            }
            let (now, pipeline) = (bed.place.now, Pipeline::new(bed.office.team().clone()));
            let (before, after) =
                (bed.office.items(None, now), Office::new(pipeline, bed.store.live(), now).items(None, now));
            assert_eq!(before.len(), after.len());

            // An offer ends with its connection, so its item goes back in line and its lanes are free.
            let current = bed.office.people(now).into_iter().flat_map(|person| person.current);
            let offered: Vec<_> =
                current.filter(|item| item.status == ItemStatus::Queued).map(|item| item.id).collect();
            let comparable = |items: Vec<ItemView>| -> Vec<_> {
                let others = items.into_iter().filter(|item| !offered.contains(&item.id));
                others.map(|item| ItemView { hold: item.hold.filter(|_| offered.is_empty()), ..item }).collect()
            };
            assert_eq!(comparable(before), comparable(after));
        });
    });
}

#[test]
fn whatever_is_delivered_twice_changes_nothing() {
    for_all_stories(4, |story| {
        let [mut plain, mut bed] = [false, true].map(|stutters| {
            let mut bed = story.bed();
            bed.stutters = stutters;
            story.play_calmly(&mut bed);
            bed
        });
        let sorted = |bed: &mut Bed| {
            let mut lines: Vec<_> = bed.story().lines().map(str::to_owned).collect();
            lines.sort();
            lines
        };
        assert_eq!(sorted(&mut bed), sorted(&mut plain));
        assert_eq!((&bed.store.journals, bed.work()), (&plain.store.journals, plain.work()));

        recover(&mut bed);
        let before = bed.store.clone();
        bed.place.repeats_all = true;
        bed.call_webhook(Source::Tracker);
        bed.call_webhook(Source::Vcs);
        // A cue has its subject read again, so the records of what was read may be written again.
        let kept =
            |(key, _): &(&RecordKey, _)| matches!(key, RecordKey::Item(_) | RecordKey::Owed(_) | RecordKey::Pending(_));
        assert!(bed.store.records.iter().filter(kept).eq(before.records.iter().filter(kept)));
        assert_eq!(bed.store.traces().len(), before.traces().len());
    });
}
