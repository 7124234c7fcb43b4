//! Calls to `notify.webhooks`.

use outstaff_core::office::Level;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::Blocked;

use super::bed::{Bed, DAY, Flavour, HOUR, MINUTE, pr, team};

const WEBHOOK: &str = "notify: { webhooks: [{ url: 'https://hooks.test/a' }] }";

fn calls(bed: &mut Bed) -> Vec<String> {
    let line =
        |call: serde_json::Value| format!("{} {}", call["type"].as_str().unwrap(), call["text"].as_str().unwrap());
    bed.calls.drain(..).map(line).collect()
}

#[test]
fn each_need_is_one_call() {
    let mut bed = Bed::chatty("sam", &format!("{WEBHOOK}\nbudgets: {{ ticket: 1 }}")).with_a_delivery();
    bed.comment("bob", "ACME-1", "Looks fine.");
    bed.move_to("ada", "ACME-1", Status::Canceled);
    bed.file("ada", "sam");
    bed.hand_back("sam", Blocked);
    assert_eq!(bed.calls[1]["data"]["reason"], "I need the key.");
    bed.write(1, None, "Hello?");
    for _ in 0..3 {
        bed.fail("sam");
        bed.wait(5 * MINUTE);
    }
    bed.file("ada", "sam");
    bed.spend("sam", 80);
    bed.spend("sam", 100);
    bed.crash();
    bed.wait(DAY);
    insta::assert_snapshot!(calls(&mut bed).join("\n"));
    assert_eq!(bed.office.health().owed_calls, 0);
}

#[test]
fn a_call_is_repeated_unchanged_across_a_crash_until_it_is_taken() {
    let mut bed = Bed::new(Flavour::BuiltIn, "sam", WEBHOOK);
    bed.refuses_calls = true;
    let mut bed = bed.with_a_delivery();
    bed.crash();
    bed.wait(DAY);
    assert_eq!(bed.office.health().call_error.as_deref(), Some("It answered 500."));
    assert_eq!(bed.log(Level::Warn).lines().count(), 1);
    bed.refuses_calls = false;
    bed.wait(HOUR);
    let attempts = std::mem::take(&mut bed.calls);
    assert!((25..40).contains(&attempts.len()) && attempts.iter().all(|call| *call == attempts[0]), "{attempts:?}");
    bed.crash();
    bed.wait(DAY);
    assert_eq!(calls(&mut bed), [""; 0]);
}

#[test]
fn a_call_is_given_up_after_three_days_or_with_its_webhook() {
    for is_removed in [false, true] {
        let mut bed = Bed::new(Flavour::BuiltIn, "sam", WEBHOOK);
        bed.refuses_calls = true;
        let mut bed = bed.with_a_delivery();
        if is_removed {
            bed.crash_into(team(Flavour::BuiltIn, "sam", ""));
        } else {
            bed.wait(3 * DAY + HOUR);
        }
        assert_eq!(bed.office.health().owed_calls, 0);
        assert!(bed.log(Level::Error).contains("gave up the call"));
    }
}

#[test]
fn an_agents_pull_request_with_no_ticket_waits_for_a_human() {
    let waiting = |bed: &Bed| Vec::from_iter(bed.office.needs_human(bed.place.now).prs.into_iter().map(|it| it.id));
    let mut bed = Bed::new(Flavour::BuiltIn, "sam", WEBHOOK);
    bed.file("ada", "ada");
    bed.open_pr_with("sam", |_| ());
    bed.open_pr_with("sam", |opened| opened.draft = true);
    bed.open_pr_with("bob", |_| ());
    bed.open_pr("sam", "ACME-1");
    bed.wait(MINUTE);
    bed.crash();
    assert_eq!(waiting(&bed), [pr(1)]);
    let told: Vec<_> = calls(&mut bed).into_iter().filter(|call| call.starts_with("pr.")).collect();
    assert_eq!(told, ["pr.review shop#1 waits for review: Say hi"]);

    bed.comment_on_pr("ada", 1, "Please add a test.");
    assert!(waiting(&bed).is_empty(), "its author has it again");
}
