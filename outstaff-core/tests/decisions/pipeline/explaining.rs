//! A trace in words and as data, with what the office adds to it later.

use outstaff_core::act::ActResult;
use outstaff_core::ids::{ItemId, RunId, Subject};
use outstaff_core::pipeline::{Decision, HandedOver, Sequel};
use outstaff_core::protocol::RefRole;
use outstaff_core::time::Timestamp;

use crate::policies::teams::{full_with, judged, on_pr};

const OPENED: [&str; 3] = ["status: active, assignee: sam, requester: bob", "author: sam", "pr.opened, actor: sam"];

#[test]
fn what_came_of_the_decisions_is_told_too() {
    let mut trace = judged(&full_with(""), &on_pr(OPENED[0], OPENED[1], OPENED[2])).trace;
    let (at, item) = (Timestamp(1_800_000_000_000), ItemId(7));
    (trace.event.id, trace.event.at) = ("vcs:12".into(), at);
    (trace.decisions[1].item_id, trace.decisions[1].folded) = (Some(item), vec!["vcs:11".into(), "vcs:12".into()]);
    let handed =
        |subject, role, comments, reviews| HandedOver { subject, url: None, role, source: None, comments, reviews };
    let answer = |id: &str, lines: &[&str], error: Option<&str>| {
        let lines = lines.iter().map(|&line| line.into()).collect();
        Sequel::ActAnswered(ActResult { id: id.into(), lines, error: error.map(Into::into) })
    };
    let linked = vec![
        HandedOver {
            url: Some("https://example.com/shop/4".into()),
            source: Some("vcs:12".into()),
            ..handed(Subject::Pr("shop#4".parse().unwrap()), RefRole::Subject, 1, 0)
        },
        handed(Subject::Ticket("ACME-1".into()), RefRole::Inferred, 3, 2),
    ];
    let sequels = [
        Sequel::ActDelivered { id: "vcs:12:opened_to_review".into() },
        answer("vcs:12:opened_to_review", &["moved ACME-1 to review"], None),
        answer("vcs:12:link_pr_on_ticket", &[], Some("the tracker said \u{1b}[31mno")),
        Sequel::ContextHandedOver { run: RunId { item, number: 1 }, linked, nearby: vec!["shop#5".parse().unwrap()] },
        Sequel::ItemCanceled { item, reason: "shop#4 was closed.".into() },
    ];
    trace.sequels = sequels.map(|sequel| (at, sequel)).into();
    insta::assert_snapshot!(trace);
}

#[test]
fn each_type_of_decision_has_a_plain_outline() {
    let pipeline = full_with("");
    let scenarios = [
        on_pr(OPENED[0], OPENED[1], OPENED[2]),
        on_pr("", "", "ticket.closed, closed_by: sam"),
        on_pr("", "", "doc.linked, doc: plan, ticket: ACME-1, actor: sam"),
        on_pr("", "", "pr.merged"),
    ];
    let decisions: Vec<_> = scenarios.iter().flat_map(|scenario| judged(&pipeline, scenario).trace.decisions).collect();
    let lines: Vec<_> = decisions.iter().map(Decision::outline).map(|outline| outline.to_string()).collect();
    insta::assert_snapshot!(lines.join("\n"));
}
