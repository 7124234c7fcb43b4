//! A team makes the catalog its own.

use std::os::unix::fs::MetadataExt;

use outstaff_fixtures::site::{Site, person, round};
use serde_json::{Value, json};

use crate::site;

fn in_catalog(path: &str) -> String {
    format!("shop/.outstaff/catalog/{path}")
}

fn edit(site: &Site, path: &str, change: impl FnOnce(String) -> String) {
    site.write(&in_catalog(path), change(site.read(&in_catalog(path))));
}

#[test]
fn a_teams_role_and_process_reach_a_round_and_go_with_the_role() {
    let site = site();
    let look = r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt"; echo "$HOME" > "$SHARED/home"; ost handback blocked"#;
    let give = |role| site.team(json!({ "people": [person("sam", role)] }), json!([round(json!({}), &[look])]));
    give("tech-writer");
    assert!(site.run(&["team"]).err.contains("people.unknown_role"));
    site.ost(&["role", "new", "tech-writer", "--extends", "product"]);
    edit(&site, "roles/tech-writer.md", |text| text + "Write plainly, {{ name }}.\n");
    site.ost(&["catalog", "eject", "process/assigned.md"]);
    edit(&site, "process/assigned.md", |text| format!("Spell-check {{{{ ticket }}}}.\n{text}"));
    let sam = site.ost(&["team"])["people"][0].take();
    assert_eq!((&sam["title"], &sam["profile"]), (&json!("Tech writer"), &json!("docs")));
    assert!(site.run(&["render", "sam", "--kind", "assigned"]).succeeded().starts_with("Spell-check <ticket>."));

    let up = site.up();
    site.until_ticket(&site.file("Write the manual", "sam"), "blocked", "ada");
    assert!(site.read("shared/prompt").contains("\nSpell-check ACME-1.\n"));
    assert!(site.run(&["roster"]).succeeded().contains("Tech writer"));
    let work = std::path::Path::new(site.read("shared/home").trim()).join("work");
    let skill = std::fs::read_to_string(work.join("skills/tech-writer/SKILL.md")).unwrap();
    assert!(skill.ends_with("Write plainly, sam.\n"), "{skill}");
    assert_eq!(site.ost(&["render"])["files"]["skills/tech-writer/SKILL.md"], skill);
    assert!(up.interrupt().success());

    let stamp = || work.join("templates/ticket.md").metadata().map(|it| (it.ino(), it.modified().unwrap())).unwrap();
    let before = stamp();
    std::fs::write(work.join("MEMORY.md"), "Not rendered.").unwrap();
    give("developer");
    let _up = site.up();
    let skills = std::fs::read_dir(work.join("skills")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(skills.collect::<Vec<_>>(), ["developer"]);
    assert!(stamp() == before && work.join("MEMORY.md").exists());
}

#[test]
fn an_upgrade_keeps_edits_and_a_conflict_stops_the_team() {
    let site = site();
    site.team(json!({ "catalog": { "path": "./catalog" } }), json!([]));
    site.ost(&["catalog", "eject"]);
    assert_eq!(site.ost(&["catalog", "diff"]), json!({ "files": {}, "outdated": false }));

    // As if an earlier version had ejected them.
    let (ticket, roadmap, incident) = ("templates/ticket.md", "templates/roadmap.md", "templates/incident.md");
    let mut base: Value = serde_json::from_str(&site.read(&in_catalog(".base.json"))).unwrap();
    let stock = base.clone();
    for path in [ticket, roadmap, incident] {
        edit(&site, path, |text| format!("Old.\n{text}"));
        base[path] = site.read(&in_catalog(path)).into();
    }
    site.write(&in_catalog(".base.json"), base.to_string());
    edit(&site, ticket, |text| text + "Ours.\n");
    edit(&site, roadmap, |text| text.replace("Old.", "Ours."));
    std::fs::remove_file(site.path(&in_catalog(incident))).unwrap();
    assert!(site.run(&["catalog", "diff"]).succeeded().contains("\n+Ours.\n"));
    assert!(site.run(&["catalog", "diff", "--stock"]).succeeded().contains("\n-Old.\n"));

    for _ in 0..2 {
        let upgrade = site.run(&["catalog", "upgrade"]);
        assert!(upgrade.code == Some(1) && upgrade.out.contains(roadmap), "{upgrade:?}");
        assert_eq!(site.read(&in_catalog(ticket)), format!("{}Ours.\n", stock[ticket].as_str().unwrap()));
        assert!(!site.path(&in_catalog(incident)).exists());
    }
    let validated = site.run(&["validate", "--json"]);
    let problem = serde_json::from_str::<Value>(&validated.out).unwrap()["data"]["problems"][0].take();
    assert_eq!((validated.code, &problem["code"], &problem["line"]), (Some(1), &json!("catalog.conflict"), &json!(1)));
    assert!(problem["file"].as_str().unwrap().ends_with(roadmap));
    assert!(site.run(&["up", "--port", "0"]).err.contains("catalog.conflict"));

    edit(&site, roadmap, |_| "Ours.\n".into());
    site.ost(&["catalog", "upgrade"]);
    assert_eq!(site.ost(&["catalog", "eject"])["written"], json!([incident]));
    assert_eq!(site.ost(&["render"])["files"][roadmap], "Ours.\n");
}

#[test]
fn the_team_file_cannot_declare_a_role_itself() {
    let site = site();
    site.team(json!({ "$roles": { "developer": { "title": "A", "summary": "B", "profile": "infra" } } }), json!([]));
    assert_eq!(site.run(&["validate"]).code, Some(1));
}
