//! The built-in workplace, as a part of a mixed team and by itself.

use outstaff_fixtures::site::Site;
use serde_json::{Value, json};

use super::{Board, Forge, Service};

pub(crate) struct BuiltIn;

impl Service for BuiltIn {
    fn logins(&self) -> [String; 2] {
        ["ada", "sam"].map(String::from)
    }

    fn secrets(&self) -> Vec<(String, String)> {
        Vec::new()
    }
}

impl Forge for BuiltIn {
    fn vcs(&self) -> Value {
        json!({ "adapter": "local" })
    }

    fn repo(&self) -> Value {
        json!({ "url": ".", "checks": [{ "name": "unit", "run": "test ! -e broken" }] })
    }

    fn remote(&self) -> String {
        "outstaff".into()
    }

    fn send_vcs_events_to(&self, _: &str) {}

    fn review(&self, site: &Site, number: u64, path: &str, comment: &str) {
        site.ost(&[
            "pr",
            "review",
            &number.to_string(),
            "--request-changes",
            "--comment",
            &format!("{path}:1:{comment}"),
        ]);
    }

    fn fail_check(&self, _: &str) {}

    fn merge(&self, site: &Site, number: u64) {
        let number = number.to_string();
        site.ost(&["pr", "review", &number, "--approve"]);
        site.until("it is merged", || (site.run(&["pr", "merge", &number]).code == Some(0)).then_some(()));
    }
}

impl Board for BuiltIn {
    fn tracker(&self) -> Value {
        json!({ "adapter": "local", "project": "ACME" })
    }

    fn send_tracker_events_to(&self, _: &str) {}

    fn file(&self, site: &Site, title: &str) -> String {
        site.file(title, "sam")
    }
}
