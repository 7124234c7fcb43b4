//! `ost slack manifest`.

use serde_json::Value;

use crate::site;

#[test]
fn a_manifest_is_printed_ready_to_paste() {
    let site = site();
    site.ost(&["init"]);
    let printed = |which| serde_json::from_str::<Value>(&site.run(&["slack", "manifest", which]).succeeded()).unwrap();
    assert_eq!(printed("sam")["features"]["bot_user"]["display_name"], "sam");
    assert_eq!(printed("--office")["settings"]["event_subscriptions"], Value::Null);
    assert!(site.refused(&["slack", "manifest", "nobody"]).starts_with("person.unknown"));
}
