//! The examples run. Their own tests are part of this binary, which saves linking another.

#[path = "../../examples/custom-ost/logbook.rs"]
pub(crate) mod logbook;
#[path = "../../examples/custom-ost/urgent_to_pm.rs"]
pub(crate) mod urgent_to_pm;

use std::path::{Path, PathBuf};

use outstaff_fixtures::site::{Ran, Site};
use serde_json::json;

use crate::{OST, site};

fn built(example: &str) -> PathBuf {
    let program = Path::new(OST).with_file_name("examples").join(example);
    assert!(program.is_file(), "Build it first: cargo build --workspace --examples");
    program
}

#[test]
#[ignore = "needs the examples, which only a run of the whole workspace builds"]
fn the_embedded_team_finishes_a_ticket() {
    let printed = Ran::of(&mut site().command(built("embed"))).succeeded();
    assert!(printed.contains("sam opened shop#1") && printed.ends_with("The ticket is done."), "{printed}");
}

#[test]
#[ignore = "needs the examples, which only a run of the whole workspace builds"]
fn a_custom_ost_runs_a_team_that_names_its_adapter_and_its_policy() {
    let site = Site::new(built("custom-ost"));
    site.write("shop/.outstaff/team.yaml", include_str!("../../examples/custom-ost/team.yaml"));
    site.write("shop/.outstaff/script.yaml", include_str!("../../examples/custom-ost/script.yaml"));
    let stock = Ran::of(site.command(OST).arg("validate")).out;
    assert!(stock.contains("no chat adapter `logbook`") && stock.contains("no policy `urgent_to_pm`"), "{stock}");
    assert_eq!(site.ost(&["validate"])["problems"], json!([]));
    assert!(site.ost(&["schema"])["definitions"]["chat"].to_string().contains("logbook"));
    let policies = site.ost(&["policies"]);
    assert_eq!(policies.as_array().unwrap().last().unwrap()["when"], "not (has_label triaged)");

    let _up = site.up();
    site.ost(&["ticket", "create", "--title", "The shop is down", "--priority", "1"]);
    site.until("the PM is woken", || site.rounds().contains(&"pia asked".to_owned()).then_some(()));
    site.ost(&["chat", "pia", "Are you there?"]);
    site.until("Pia answers in the logbook", || {
        site.read("shop/.outstaff/logbook.json").contains("I am a script").then_some(())
    });
}
