//! Transcripts and the ledger.

use outstaff_fixtures::site::{Site, gate, round};
use serde_json::{Value, json};

use crate::site;

const CLOSE: &str = r#"ost ticket move "$OUTSTAFF_TICKET" done"#;

/// Each entry's deed, of this type.
pub(crate) fn deeds(site: &Site, kind: &str) -> Vec<Value> {
    let entries = site.ost(&["ledger", "show", "--limit", "1000"]);
    entries.as_array().unwrap().iter().map(|it| it["deed"].clone()).filter(|deed| deed["type"] == kind).collect()
}

#[test]
fn a_run_is_on_record_whole_and_masked_and_any_change_to_that_shows() {
    let mut site = site();
    assert!(site.refused(&["ledger", "verify"]).starts_with("state.not_found"));
    site.env.insert("SHOP_DEPLOY", "made-up-value".into());
    site.commit("leak.sh", r#"printf 'It is %s.\n\033[2Jgone\n' "$DEPLOY""#);
    site.commit("pry.sh", r#"! ls "$HOME/../../transcripts" && ! (echo >> "$HOME/../../transcripts/w1.1.jsonl")"#);
    let mut work = round(json!({}), &["sh leak.sh", "sh pry.sh", CLOSE]);
    // JSON needs six bytes for each of these.
    let noise = (0..100).map(|at| json!({ "run": format!("printf %2000s | tr ' ' '\\1'; echo Word {at}") }));
    work["steps"].as_array_mut().unwrap().extend(noise);
    let repo = site.repo(json!({ "env": { "DEPLOY": { "secret": "SHOP_DEPLOY" } } }));
    site.team(json!({ "repos": [repo] }), json!([work]));
    let up = site.up();
    site.until_ticket(&site.file("Report", "sam"), "done", "sam");
    assert_eq!(site.ost(&["ledger", "verify"])["intact"], true);
    assert!(up.interrupt().success());

    let (file, kept) = ("state/transcripts/w1.1.jsonl", site.read("state/transcripts/w1.1.jsonl"));
    assert!(kept.len() > 1 << 20 && kept.contains("Word 99") && !kept.contains("made-up-value"));
    assert_eq!(deeds(&site, "run")[0]["transcript"]["sha256"], outstaff_core::ledger::sha256(&kept));
    assert_eq!(deeds(&site, "hire"), [json!({ "type": "hire", "person": "sam", "role": "developer" })]);
    assert!(site.run(&["ledger", "show"]).succeeded().contains("sam's run w1.1 on ACME-1: handed back as done"));
    let shown = site.run(&["transcript", "w1"]).succeeded();
    assert!(shown.starts_with("Run w1.1 of sam: ACME-1 Report (assigned)\n"), "{shown:.2000}");
    assert!(shown.contains("] sh leak.sh\n          ✓ It is ***.\n") && !shown.contains('\x1b'), "{shown:.2000}");
    assert!(site.run(&["transcript", "w1.1", "--prompts"]).succeeded().contains("## Where you work"));
    for unknown in ["w1.2", "w2", "../office"] {
        assert!(site.refused(&["transcript", unknown]).starts_with("run.not_found"));
    }

    site.write(file, format!("{kept}\n"));
    assert!(site.refused(&["ledger", "verify"]).contains("The transcript w1.1.jsonl of entry"));
    std::fs::remove_file(site.path(file)).unwrap();
    assert!(site.refused(&["ledger", "verify"]).contains("was removed"));
    site.write(file, kept);
    for forged in ["w1.1-2.jsonl", "w1.2.jsonl", "w7.1.jsonl"] {
        let path = format!("state/transcripts/{forged}");
        site.write(&path, r#"{"n":0,"at":0,"type":"said","text":"Forged."}"#);
        assert!(site.refused(&["ledger", "verify"]).contains(&format!("{forged} is in no entry")));
        assert!(!site.run(&["transcript", "w1"]).succeeded().contains("Forged."));
        std::fs::remove_file(site.path(&path)).unwrap();
    }

    let (store, head) = ("state/office/office.db", site.run(&["ledger", "head"]).succeeded());
    let sound = std::fs::read(site.path(store)).unwrap();
    let _ = site.up();
    site.ost(&["ledger", "verify", "--head", &head]);
    let later = format!("900:{}", head.split_once(':').unwrap().1);
    assert!(site.refused(&["ledger", "verify", "--head", &later]).contains("cut off"));

    let (mut changed, hire) = (sound.clone(), br#""type":"hire""#);
    for at in (0..sound.len()).filter(|&at| sound[at..].starts_with(hire)) {
        changed[at + 8] = b'f';
    }
    site.write(store, changed);
    assert!(site.refused(&["ledger", "verify"]).starts_with("ledger.broken: Entry 2 was changed"));
}

#[test]
fn a_run_that_goes_on_after_a_kill_has_a_sealed_part_for_each_stretch() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[&gate("go"), CLOSE])]));
    let up = site.up();
    let key = site.file("Take your time", "sam");
    site.until("the step is kept", || site.read("state/transcripts/w1.1.jsonl").contains("go.reached").then_some(()));
    site.ost(&["ledger", "verify"]);
    up.kill();
    site.ost(&["ledger", "verify"]);
    site.write("shared/go", "");
    let _up = site.up();
    site.until_ticket(&key, "done", "sam");
    let parts = Vec::from_iter(deeds(&site, "run").iter().map(|run| run["transcript"]["part"].clone()));
    assert_eq!(parts, [1, 2]);
    site.ost(&["ledger", "verify"]);
    let shown = site.run(&["transcript", "w1.1"]).succeeded();
    assert!(shown.matches("go.reached").count() == 2 && shown.contains("It was cut short here"), "{shown}");
    assert_eq!(deeds(&site, "team").len(), 1, "the same team is recorded once");
}
