//! Publishing a file, and getting it back.

use outstaff_core::ledger::sha256;
use outstaff_fixtures::site::{gate, person, round};
use reqwest::Method;
use serde_json::json;

use crate::api::Api;
use crate::ledger::deeds;
use crate::site;

const PUBLISH: &str = r#"
refused() { code=$1; shift; ost --json artifact "$@" | grep -q "\"$code\""; }
head -c 3000000 /dev/urandom > "$SHARED/big.bin"
ost artifact publish "$SHARED/big.bin" --title 'Отчёт: "Q1"' > "$SHARED/said"
ost artifact publish "$SHARED/big.bin" --title 'Отчёт: "Q1"'
echo '{"total": 7}' > small.json
ost artifact publish small.json --title 'Отчёт: "Q1"'
test "$(ost artifact list | wc -l)" = 2
ost artifact show "$(ost artifact list | head -1 | cut -d' ' -f1)" | grep -q total
echo "$DEPLOY" > leak.txt
refused artifact.secret publish leak.txt
refused option.invalid publish small.json --name ../../CLAUDE.md
refused option.invalid publish small.json --name artifact.json
refused option.invalid publish small.json --name GIT~1
refused system publish "$HOME/../../running.json"
"#;

#[test]
fn a_file_is_published_once_with_its_facts_and_only_if_it_may_be() {
    let mut site = site();
    site.env.insert("SHOP_DEPLOY", "made-up-value".into());
    site.commit("publish.sh", PUBLISH);
    let repo = site.repo(json!({ "env": { "DEPLOY": { "secret": "SHOP_DEPLOY" } } }));
    let close = r#"ost ticket move "$OUTSTAFF_TICKET" done"#;
    let pry = r#"ost artifact list | grep -q '^No artifacts' && ! ost artifact show "$(cat "$SHARED/id")""#;
    site.team(
        json!({ "repos": [repo], "people": [person("sam", "developer"), person("kim", "developer")] }),
        json!([round(json!({ "person": "sam" }), &["sh -ex publish.sh", close]), round(json!({}), &[pry, close])]),
    );
    let up = site.up();
    site.until_ticket(&site.file("Report", "sam"), "done", "sam");

    let (listed, big) = (site.ost(&["artifact", "list"]), std::fs::read(site.path("shared/big.bin")).unwrap());
    let [small, first] = [0, 1].map(|at| listed[at]["id"].as_str().unwrap());
    assert!(
        first.starts_with("sam/20") && first.ends_with("-otchiot-q1") && small == format!("{first}-2"),
        "{listed:#}"
    );
    let facts = ["title", "author", "run", "ticket", "size", "sha256"].map(|name| &listed[1][name]);
    assert_eq!(json!(facts), json!(["Отчёт: \"Q1\"", "sam", "w1.1", "ACME-1", big.len(), sha256(&big)]));
    assert_eq!(Vec::from_iter(deeds(&site, "artifact").iter().map(|deed| deed["id"].clone())), [first, small]);
    assert_eq!(site.ost(&["vault", "log", "sam", "artifacts"])[0]["author"], "Outstaff office");
    site.ost(&["artifact", "show", first, "--output", "saved.bin"]);
    assert!(std::fs::read(site.path("shop/saved.bin")).unwrap() == big);

    assert!(site.read("shared/said").contains(listed[1]["link"].as_str().unwrap()));
    let link = listed[0]["link"].as_str().unwrap().strip_prefix(&up.url).unwrap();
    assert_eq!(Api::of(&up).call(Method::GET, link, String::new()), (200, json!({ "total": 7 })));
    for id in ["sam", "sam/../notes", "../repos/shop/x", "nobody/x"] {
        assert!(site.refused(&["artifact", "show", id]).starts_with("artifact.not_found"), "{id}");
    }
    site.write("shared/id", first);
    site.until_ticket(&site.file("Pry", "kim"), "done", "kim");
}

#[test]
fn a_short_list_has_the_newest() {
    let site = site();
    let publish = |title: &str| format!("ost artifact publish README.md --title {title}");
    let close = r#"ost ticket move "$OUTSTAFF_TICKET" done"#;
    site.team(json!({}), json!([round(json!({}), &[&publish("Zebra"), &publish("Aardvark"), close])]));
    let _up = site.up();
    site.until_ticket(&site.file("Report", "sam"), "done", "sam");
    let listed = site.ost(&["artifact", "list", "--limit", "1"]);
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["title"]), (1, &json!("Aardvark")));
}

#[test]
fn an_artifact_whose_entry_was_lost_in_a_crash_gets_it_when_the_round_goes_on() {
    let site = site();
    let close = r#"ost ticket move "$OUTSTAFF_TICKET" done"#;
    let steps = [&gate("publish"), "ost artifact publish README.md --title Report", &gate("close"), close];
    site.team(json!({}), json!([round(json!({}), &steps)]));
    let reached = |gate: &str| site.until(gate, || site.path(&format!("shared/{gate}.reached")).exists().then_some(()));
    let up = site.up();
    let key = site.file("Report", "sam");
    reached("publish");
    up.kill();

    // With the office's store put back, only the vault knows of the artifact.
    let (store, before) = (site.path("state/office"), site.path("before"));
    assert!(site.command("cp").arg("-a").args([&store, &before]).status().unwrap().success());
    site.write("shared/publish", "");
    let up = site.up();
    reached("close");
    up.kill();
    std::fs::remove_dir_all(&store).unwrap();
    std::fs::rename(before, store).unwrap();

    site.write("shared/close", "");
    let _up = site.up();
    site.until_ticket(&key, "done", "sam");
    assert_eq!((deeds(&site, "artifact").len(), site.ost(&["artifact", "list"]).as_array().unwrap().len()), (1, 1));
}
