//! Mail to agents.

use outstaff_fixtures::site::{gate, person, round};
use serde_json::json;

use crate::ledger::deeds;
use crate::site;

#[test]
fn a_humans_mail_wakes_its_recipient_and_its_own_answer_does_not() {
    let site = site();
    let steps = [r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt""#, &gate("go"), "ost mail reply --body 'It is 7.'"];
    site.team(json!({}), json!([round(json!({ "kind": "mail" }), &steps)]));
    let _up = site.up();
    assert!(site.refused(&["mail", "send", "ada", "--subject", "Hi", "--body", "Hi"]).contains("ada"));
    let sent = site.ost(&["mail", "send", "sam", "--subject", "The total", "--body", "What is it?"]);
    let id = sent["id"].as_str().unwrap();
    assert_eq!(sent["state"], "mail:new");
    site.until("the round runs", || site.path("shared/go.reached").exists().then_some(()));
    assert_eq!(site.ost(&["mail", "list"])[0]["state"], "mail:working");
    assert_eq!(site.ost(&["work", "list"])[0]["title"], "The total");
    assert!(site.read("shared/prompt").contains("> The total\n>\n> What is it?"), "{}", site.read("shared/prompt"));

    site.write("shared/go", "");
    site.until("it is answered", || (deeds(&site, "mail").len() == 2 && site.is_quiet()).then_some(()));
    let read = site.ost(&["mail", "read", id]);
    assert_eq!((&read["state"], &read["messages"][1]["body"]), (&json!("mail:replied"), &json!("It is 7.")));
    assert_eq!(site.rounds(), ["sam mail"]);
    assert_eq!(site.ost(&["mail", "close", id])["state"], "mail:closed");
    assert_eq!(site.ost(&["mail", "list"]), json!([]));
    for unknown in ["sam#99", "sam", "kim#1"] {
        assert!(site.refused(&["mail", "read", unknown]).contains("`ost mail list"));
    }
}

#[test]
fn agents_who_mail_each_other_for_ever_meet_the_loop_guard() {
    let site = site();
    let mails = |from: &str, to: &str| {
        round(json!({ "person": from }), &[&format!("ost mail send {to} --subject More --body More")])
    };
    let people = [person("sam", "developer"), person("kim", "developer")];
    let team = json!({ "people": people, "policies": { "agent_loop_guard": { "max_runs_per_subject_per_hour": 2 } } });
    site.team(team, json!([mails("sam", "kim"), mails("kim", "sam")]));
    let _up = site.up();
    site.ost(&["mail", "send", "sam", "--subject", "Begin", "--body", "Begin"]);
    site.until("Kim's third mail is held", || {
        let items = site.ost(&["work", "list"]);
        (items.as_array().unwrap().len() == 1 && items[0]["status"] == "blocked").then_some(())
    });
    assert_eq!(site.rounds(), ["sam mail", "kim mail", "sam mail", "kim mail", "sam mail"]);
}
