use outstaff_core::notes::{IgnoredVersion, Notes, Recollection};
use outstaff_core::prompt::Briefing;
use outstaff_core::round::{self, CloneState, FailedSetup, Holdings, Home, UsageReports};
use outstaff_core::time::Timestamp;
use outstaff_core::work::{UsageWindow, WorkKind};
use serde_json::json;

use super::{offer, offer_on, person, pr, team};

#[test]
fn a_round_is_told_its_notes_and_checkouts() {
    let (team, offer) = (team(), offer_on(WorkKind::Review, pr(json!({ "own": false }))));
    let sam = person(&team, "sam");
    let holdings = Holdings {
        in_vault: true,
        conversation: None,
        notes: Some(Recollection {
            notes: Notes::new("- Ada likes\u{2028}# short titles.\n- Run the tests first."),
            ignored: Some(IgnoredVersion { page: "7".into(), version: 3, by: "dot".into() }),
        }),
        other_worktrees: vec!["shop".into()],
        inspected: round::inspected(&team, sam, &offer).cloned(),
        clones: [("docs".into(), CloneState { commit: "c0ffee".repeat(6).into(), latest: false })].into(),
        conventions: [("shop".into(), vec!["AGENTS.md".into()])].into(),
        failed_setups: vec![FailedSetup { repo: "shop".into(), command: "npm ci".into(), output: "No\n# lock".into() }],
    };
    let home = &Home::new("/home/sam");
    let prompt = Briefing {
        catalog: &outstaff_core::catalog::Catalog::default(),
        team: &team,
        person: sam,
        home,
        offer: &offer,
        worktree: None,
        holdings: &holdings,
        session_lost: false,
    }
    .prompt();
    let ours = |section: &&str| section.starts_with("Your notes") || section.starts_with("Where you work");
    insta::assert_snapshot!(Vec::from_iter(prompt.split("\n## ").filter(ours)).join("\n"));
}

#[test]
fn a_pull_request_is_checked_out_for_a_review_or_a_reader_and_a_strangers_gets_no_secrets() {
    let team = team();
    let inspects = |who, kind| round::inspected(&team, person(&team, who), &offer_on(kind, pr(json!({})))).is_some();
    assert!(inspects("sam", WorkKind::Review) && inspects("pia", WorkKind::Asked));
    assert!(
        !inspects("sam", WorkKind::Asked) && !inspects("pia", WorkKind::Chat) && !inspects("dot", WorkKind::Review)
    );
    assert_eq!(round::inspected(&team, person(&team, "pia"), &offer(WorkKind::Assigned, &[])), None);
    let vouched = ["ada-gh", "dot", "stranger"].map(|by| round::vouched_for(&team, &pr(json!({ "author": by })).pr));
    assert_eq!(vouched, [true, true, false]);
}

#[test]
fn usage_is_reported_once_a_minute_and_at_once_across_a_threshold() {
    let (policy, mut reports) = (&team().policies.usage, UsageReports::default());
    let at = |seconds| Timestamp::default() + std::time::Duration::from_secs(seconds);
    let window = |utilization, resets_at| UsageWindow { name: "five_hour".into(), utilization, resets_at };
    let steps = [(0, 0.1), (1, 0.2), (59, 0.3), (60, 0.4), (61, 0.85), (62, 0.9), (63, 0.95), (64, 0.5), (65, 0.6)];
    let sent = steps.into_iter().filter(|&(seconds, used)| {
        reports.report(policy, vec![window(used, None), window(1.0, Some(at(0)))], at(seconds)).is_some()
    });
    assert_eq!(Vec::from_iter(sent.map(|(seconds, _)| seconds)), [0, 60, 61, 63, 64]);
    assert_eq!(reports.report(policy, Vec::new(), at(500)), None);
    assert_eq!(reports.release(policy, at(501)).unwrap()[0], window(0.6, None));
    assert_eq!(reports.release(policy, at(502)), None);
}
