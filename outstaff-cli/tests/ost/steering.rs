//! `ost work stop` and `ost work tell`.

use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, round};
use serde_json::json;

use crate::site;

const AWAIT_THE_WORD: &str =
    r#"echo $$ > "$SHARED/pid"; until grep -q "Use tabs" "$OUTSTAFF_PROMPT_FILE"; do sleep 0.02; done"#;

#[test]
fn a_message_reaches_a_running_round_and_its_transcript() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[AWAIT_THE_WORD, OPEN_A_PULL_REQUEST])]));
    let _up = site.up();
    let key = site.file("Indent", "sam");
    site.until("the round waits", || site.read("shared/pid").ends_with('\n').then_some(()));

    site.run(&["work", "tell", "w1", "- Use tabs."]).succeeded();
    site.until_ticket(&key, "review", "ada");
    site.until("the round is over", || site.is_quiet().then_some(()));
    assert_eq!(site.rounds().len(), 1);
    assert!(site.run(&["transcript", "w1"]).succeeded().contains("A message from ada: - Use tabs."));
    assert!(site.refused(&["work", "tell", "w1", "More."]).starts_with("work.over"));
}

#[test]
fn a_stopped_round_keeps_its_work_through_a_restart_and_goes_on_with_a_message() {
    let site = site();
    let steps = ["echo again >> draft.txt", AWAIT_THE_WORD, r#"cp draft.txt "$SHARED/draft""#, OPEN_A_PULL_REQUEST];
    site.team(json!({}), json!([round(json!({}), &steps)]));
    let up = site.up();
    let key = site.file("Indent", "sam");
    let pid = site.until("the round waits", || site.read("shared/pid").strip_suffix('\n').map(str::to_owned));

    site.run(&["work", "stop", "w1"]).succeeded();
    let ticket = site.until_ticket(&key, "blocked", "ada");
    assert!(ticket["comments"][0]["body"].as_str().unwrap().starts_with("Stopped by Ada."), "{ticket}");
    assert!(!is_running(&pid));
    up.interrupt();
    let _up = site.up();
    assert_eq!(site.ost(&["work", "show", "w1"])["status"], "blocked");

    site.run(&["work", "tell", "w1", "Use tabs."]).succeeded();
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.read("shared/draft"), "again\nagain\n");
    assert!(site.run(&["transcript", "w1"]).succeeded().contains("A message from ada: Use tabs."));
}
