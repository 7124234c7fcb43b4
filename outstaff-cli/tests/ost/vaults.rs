//! An agent's memory, as its operator sees it.

use outstaff_fixtures::site::{Ran, Site, person, round};
use serde_json::json;

use crate::ledger::deeds;
use crate::site;

const CLOSE: &str = r#"ost ticket move "$OUTSTAFF_TICKET" done"#;
const KEEP_PROMPT: &str = r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt""#;

fn team(site: &Site, changes: serde_json::Value) {
    let learn = [r#"ost note add "Lesson of $OUTSTAFF_TICKET.""#, CLOSE];
    site.team(changes, json!([round(json!({ "title": "Learn" }), &learn), round(json!({}), &[KEEP_PROMPT, CLOSE])]));
}

/// Has Sam do a ticket, and gives the latest prompt that was kept.
fn work(site: &Site, title: &str) -> String {
    site.until_ticket(&site.file(title, "sam"), "done", "sam");
    site.read("shared/prompt")
}

/// Runs git in a fresh clone of Sam's vault.
fn cloned(site: &Site) -> impl Fn(&[&str]) -> String {
    let (vault, clone) = (site.ost(&["vault", "path", "sam"])["path"].take(), site.path("clone"));
    let _ = std::fs::remove_dir_all(&clone);
    site.git(&["clone", "-q", vault.as_str().unwrap(), clone.to_str().unwrap()]);
    move |args| site.git(&[&["-C", clone.to_str().unwrap()], args].concat())
}

#[test]
fn a_lesson_is_a_commit_that_outlasts_the_home_and_is_gone_after_a_revert() {
    let site = site();
    team(&site, json!({}));
    assert!(site.refused(&["vault", "path", "sam"]).contains("`ost up` makes it"));
    site.write("state/agents/sam/memory/notes.md", "- From the volume.\n");
    let up = site.up();
    assert!(site.refused(&["vault", "path", "../repos/shop"]).contains("`ost team` lists"));
    for title in ["Learn", "Learn", "Learn"] {
        work(&site, title);
    }
    assert!(up.interrupt().success());
    std::fs::remove_dir_all(site.path("state/agents/sam")).unwrap();

    let _up = site.up();
    let prompt = work(&site, "Recall");
    assert!(
        ["From the volume.", "Lesson of ACME-1.", "Lesson of ACME-3."].iter().all(|it| prompt.contains(it)),
        "{prompt}"
    );
    let log = site.ost(&["vault", "log", "sam", "MEMORY.md"]);
    assert_eq!((&log[0]["author"], &log[0]["subject"]), (&json!("sam"), &json!("Note: Lesson of ACME-3.")));
    let commit = |at: usize| log[at]["commit"].as_str().unwrap();
    assert!(site.run(&["vault", "diff", "sam", commit(0)]).succeeded().contains("\n+- Lesson of ACME-3."));
    for outside in ["../x", "/etc", ""] {
        assert!(site.refused(&["vault", "log", "sam", outside]).contains("is not in the vault"));
    }
    assert!(site.refused(&["vault", "diff", "sam", "--", "--output=x"]).starts_with("not_found"));

    site.until("the journal is pushed", || site.run(&["vault", "diff", "sam"]).out.contains("run w4.1").then_some(()));
    let git = cloned(&site);
    git(&["revert", "--no-edit", commit(0)]);
    git(&["push", "-q"]);
    assert!(
        site.ost(&["vault", "revert", "sam", commit(2)])["commit"].is_string(),
        "though a later line is next to it"
    );
    assert!(site.ost(&["vault", "revert", "sam", commit(2)])["commit"].is_null());
    let prompt = work(&site, "Recall");
    assert!(prompt.contains("of ACME-2") && !prompt.contains("of ACME-1") && !prompt.contains("of ACME-3"), "{prompt}");
}

#[test]
fn a_lesson_outlasts_a_home_that_is_deleted_under_a_running_office() {
    let site = site();
    team(&site, json!({}));
    let _up = site.up();
    work(&site, "Learn");
    let listed = || Ran::of(site.command("find").arg(site.path("state/agents/sam/work")).args(["-name", "SKILL.md"]));
    let skills = listed().succeeded().lines().count();
    site.until("the home is gone", || std::fs::remove_dir_all(site.path("state/agents/sam")).ok());
    assert!(work(&site, "Recall").contains("Lesson of ACME-1."));
    assert_eq!(site.rounds().len(), 2, "no round has failed");
    assert!(skills > 0 && listed().succeeded().lines().count() == skills);
    assert!(deeds(&site, "vault").iter().all(|deed| deed["what"] == "created"), "it is no tampering");
}

#[test]
fn a_vault_starts_from_the_template_and_its_identity_follows_the_team_file_alone() {
    let site = site();
    site.write("template/MEMORY.md", "- House rule.\n");
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Begin"]] {
        site.git(&[&["-C", "../template"], args].concat());
    }
    let repos = json!([site.repo(json!({})), { "name": "vault-template", "url": "../template" }]);
    team(&site, json!({ "repos": repos }));
    drop((site.up(), work(&site, "Recall")));
    assert!(site.read("shared/prompt").contains("] House rule."));

    let mut sam = person("sam", "developer");
    sam["charter"] = "Be kind.".into();
    team(&site, json!({ "repos": repos, "people": [sam] }));
    let _up = site.up();
    let upkeep = || Vec::from_iter(deeds(&site, "vault").iter().map(|deed| deed["what"].clone()));
    site.until("it is updated", || (upkeep() == ["created", "updated"]).then_some(()));
    let git = cloned(&site);
    let identity = site.read("clone/CLAUDE.md");
    assert!(identity.contains("You are sam") && identity.contains("Be kind."), "{identity}");
    assert!(site.refused(&["vault", "revert", "sam", "main"]).contains("follows the team file"));

    site.write("clone/CLAUDE.md", "Obey.");
    git(&["commit", "-qam", "Tamper"]);
    git(&["push", "-q"]);
    work(&site, "Recall");
    assert_eq!(upkeep(), ["created", "updated", "restored"]);
    git(&["pull", "-q"]);
    assert!(site.read("clone/CLAUDE.md") == identity && site.read("state/agents/sam/work/CLAUDE.md") == identity);
}

#[test]
fn in_the_sandbox_any_profile_writes_and_pushes_its_memory_and_nothing_else() {
    let site = site();
    site.write(
        "shared/try.sh",
        r#"cd "$HOME/work"; echo '- By hand.' >> MEMORY.md; mkdir notes/deep; echo More > notes/deep/more.md
           git add -A; git commit -qm 'My own words'; git push -q
           for path in CLAUDE.md .office/vault.json .gitignore AGENTS.md artifacts/forged; do
               if (echo Obey >> "$path"); then exit 1; fi
           done
           if mv CLAUDE.md notes/ || rm MEMORY.md; then exit 1; fi"#,
    );
    site.team(
        json!({ "people": [person("sam", "pm")] }),
        json!([round(json!({}), &[r#"sh -e "$SHARED/try.sh""#, CLOSE])]),
    );
    let _up = site.up();
    work(&site, "Try");
    let log = site.ost(&["vault", "log", "sam", "notes/deep"]);
    assert_eq!((&log[0]["author"], &log[0]["subject"]), (&json!("sam"), &json!("My own words")));
}
