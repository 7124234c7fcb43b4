use std::path::Path;

use outstaff_core::ids::ItemId;
use outstaff_core::protocol::{AgentMessage, Offer, OfficeMessage, WorkState};
use outstaff_core::pull_request::MergeMethod;
use outstaff_core::work::{HandBackStatus, TranscriptEntry, WorkKind};
use outstaff_fixtures::processes::is_running;
use serde_json::json;

use crate::harness::{Cue, REPO_SECRET, World, code, hear, offer, soon};

/// A world whose `shop` has this `setup`, with `site` to write to, `docs` to read and `vault` out of reach.
async fn with_setup(setup: &str) -> World {
    let more = "repos:\n  - { name: site, url: ., setup: 'echo $SITE >> ready', env: { SITE: www } }
  - { name: docs, url: ., instructions: GUIDE.md }\n  - { name: vault, url: . }\n";
    let (setup, grants) = (format!("kind: primary, setup: {},", json!(setup)), "shop: write, site: write, docs: read");
    World::with(&[("repos:\n", more), ("kind: primary,", &setup), ("shop: write", grants)]).await
}

async fn within(cue: &Cue, dir: &Path, line: &str) -> String {
    cue.sh(&format!("cd \"{}\"; {line}", dir.display())).await
}

#[tokio::test]
async fn setup_runs_once_in_each_new_worktree_and_what_it_starts_ends_with_the_round() {
    let mut world = with_setup("echo $MODE $OUTSTAFF_ITEM >> ready; sleep 600 & echo $! > server").await;
    let (_agent, mut office) = world.start().await;
    for (run, ready, state) in [
        ("w1.1", "test w1", WorkState::Open),
        ("w1.2", "test w1", WorkState::Done),
        ("w2.1", "test w2", WorkState::Open),
    ] {
        let cue = world.begin(&mut office, &offer(run, WorkKind::Assigned)).await;
        assert_eq!(cue.sh("cat ready").await, ready);
        let server = cue.sh("cat server").await;
        assert_eq!(is_running(&server), run != "w1.2");
        cue.hand_back("blocked").await;
        office.take_end(state).await;
        assert!(!is_running(&server));
    }
}

#[tokio::test]
async fn a_failed_setup_is_told_to_the_round_and_tried_again_in_the_next() {
    let mut world = with_setup("echo \"No luck with $DEPLOY\" >&2\ntest -e mended\ntouch ready").await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    assert!(cue.turn.prompt.contains("The setup of shop") && cue.turn.prompt.contains("\n> No luck with ***\n"));
    cue.sh("test ! -e ready; touch mended").await;
    cue.hand_back("blocked").await;
    office.take_hand_back().await;
    assert!(office.overheard.iter().any(|said| matches!(said, AgentMessage::Transcript { entries, .. }
        if entries.iter().any(|step| matches!(step, TranscriptEntry::Returned { ok: false, .. })))));

    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    assert!(cue.spec.item_dir.join("ready").exists() && !cue.turn.prompt.contains("The setup of"));
}

#[tokio::test]
async fn a_setup_that_hangs_is_stopped_with_its_round() {
    let mut world = with_setup("sleep 600").await;
    let (_agent, mut office) = world.start().await;
    office.give(&offer("w1.1", WorkKind::Assigned)).await;
    hear!(office, AgentMessage::Transcript { .. } => ());
    office.send(OfficeMessage::Stop { run: "w1.1".parse().unwrap(), reason: "Canceled.".into() });
    assert_eq!(office.take_hand_back().await.status, HandBackStatus::Interrupted);
    assert!(world.cues.is_empty());
}

#[tokio::test]
async fn the_very_first_round_has_every_clone_that_its_prompt_names() {
    let mut world = with_setup("true").await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let docs = world.home.repo(&"docs".into());
    assert!(cue.turn.prompt.contains(&format!("docs, to read only: `{}`", docs.display())));
    assert!(cue.spec.other_dirs.contains(&docs) && docs.join("AGENTS.md").exists());
}

#[tokio::test]
async fn a_missing_secret_fails_the_round_by_name() {
    let mut world = World::with(&[("DEPLOY_KEY", "OTHER_KEY")]).await;
    let (_agent, mut office) = world.start().await;
    office.give(&offer("w1.1", WorkKind::Assigned)).await;
    assert_eq!(office.take_failure().await, "The `env` of shop needs the secret OTHER_KEY. Set it.");
}

#[tokio::test]
async fn a_worktree_in_another_repository_is_the_items_from_then_on() {
    let mut world = with_setup("true").await;
    let (_agent, mut office) = world.start().await;
    let site = world.home.worktree(&"site".into(), ItemId(1));
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    let add =
        async |repo, branch: Option<&str>| cue.verb("worktree_add", json!({ "repo": repo, "branch": branch })).await;
    for (repo, branch, refusal) in [
        ("docs", None, "repo.not_granted"),
        ("vault", None, "repo.not_granted"),
        ("sight", None, "repo.unknown"),
        ("site", Some("stable"), "branch.default"),
        ("site", Some("--force"), "option.invalid"),
    ] {
        assert_eq!(code(add(repo, branch).await), refusal);
    }
    assert_eq!(add("site", None).await.unwrap().data["path"], json!(site));
    assert_eq!(add("site", Some("feat/it's")).await.unwrap().data["branch"], "feat/it's");
    assert_eq!(within(&cue, &site, "cat ready; git branch --show-current").await, "www\nfeat/it's");
    assert!(!world.home.repo(&"vault".into()).exists());
    cue.hand_back("blocked").await;
    office.take_hand_back().await;

    let other = world.begin(&mut office, &offer("w2.1", WorkKind::Assigned)).await;
    let taken = other.verb("worktree_add", json!({ "repo": "site", "branch": "feat/it's" })).await.unwrap_err();
    assert!(taken.message.contains("of w1") && taken.message.contains("use another branch"), "{taken}");
    let chat = world.begin(&mut office, &offer("w3.1", WorkKind::Chat)).await;
    assert_eq!(code(chat.verb("worktree_add", json!({ "repo": "site" })).await), "verb.denied");
    other.hand_back("blocked").await;
    office.take_hand_back().await;

    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    assert!(cue.turn.prompt.contains(&format!("Your worktree of site: `{}`", site.display())));
    assert!(cue.spec.other_dirs.contains(&site) && cue.variable("SITE") == "www");
    cue.hand_back("blocked").await;
    office.take_end(WorkState::Done).await;
    assert!(hear!(office, AgentMessage::Journal { text, .. } => text).1.contains("repos/site"));
    assert!(!site.exists());
}

#[tokio::test]
async fn a_review_works_in_a_throwaway_checkout_of_the_head() {
    let mut world = with_setup("echo $DEPLOY > \"$TMPDIR/ready\"").await;
    world.verb("ticket_create", json!({ "title": "Totals are wrong" })).await.unwrap();
    let (agent, mut office) = world.start().await;
    world.with_pr(&mut office, false).await;
    let cue = world.begin(&mut office, &world.offer_on_pr("w2.1", WorkKind::Review).await).await;
    let dir = world.home.throwaway(&"shop".into(), ItemId(2), Some(1));
    assert!(
        cue.spec.item_dir == dir && cue.turn.prompt.contains(&format!("never saved or pushed: `{}`", dir.display()))
    );
    let seen =
        cue.sh("cat totals.txt \"$TMPDIR/ready\"; git diff --name-only origin/stable; echo x > totals.txt").await;
    assert_eq!(seen, format!("fixed\n{REPO_SECRET}\ntotals.txt"));
    assert_eq!(code(cue.verb("pr_checkout", json!({ "number": 9 })).await), "pr.not_found");
    cue.hand_back("silent").await;
    office.take_end(WorkState::Done).await;

    let next = world.begin(&mut office, &offer("w3.1", WorkKind::Chat)).await;
    assert_eq!(within(&next, &world.home.repo(&"shop".into()), "git for-each-ref refs/outstaff").await, "");
    next.hand_back("silent").await;
    office.take_hand_back().await;
    world.stop.raise();
    soon(agent.stopped()).await.unwrap();
    assert!(!world.home.scratch(ItemId(2)).exists());
}

#[tokio::test]
async fn the_agents_own_open_pull_request_is_checked_out_on_its_branch_and_any_other_as_a_copy() {
    let (mut world, _agent, mut office) = World::started().await;
    world.with_pr(&mut office, false).await;
    let first = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    first.sh("git switch -q --detach").await;
    first.hand_back("blocked").await;
    office.take_hand_back().await;

    let cue = world.begin(&mut office, &offer("w2.1", WorkKind::Assigned)).await;
    let check_out = async || cue.verb("pr_checkout", json!({ "number": 1 })).await.unwrap().data;
    assert_eq!(check_out().await["path"], json!(cue.spec.item_dir));
    assert_eq!(cue.sh("git status -sb; cat totals.txt").await, "## totals...origin/totals\nfixed");

    world.ada.vcs.merge(&"shop#1".parse().unwrap(), MergeMethod::Squash, None).await.unwrap();
    let copy = world.home.throwaway(&"shop".into(), ItemId(2), Some(1));
    assert_eq!(check_out().await["path"], json!(copy));
    assert_eq!(within(&cue, &copy, "git log -1 --format=%s").await, "Fix totals");
}

#[tokio::test]
async fn chat_reads_clones_that_are_refreshed_once_a_minute_and_builds_in_a_copy() {
    let (mut world, _agent, mut office) = World::started().await;
    world.with_pr(&mut office, false).await;
    let shop = "shop".into();
    let before = world.ada.vcs.repository(&shop).await.unwrap().head.unwrap();
    // The upkeep that follows a round would also bring the merge in.
    let busy = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    let first = world.begin(&mut office, &offer("w2.1", WorkKind::Chat)).await;
    let merged = world.ada.vcs.merge(&"shop#1".parse().unwrap(), MergeMethod::Squash, None).await.unwrap();
    let mut chats = vec![busy, first];
    for (run, seconds, commit) in [("w3.1", 59, before), ("w4.1", 1, merged.merge_commit.unwrap())] {
        world.clock.advance(seconds);
        let chat = world.begin(&mut office, &offer(run, WorkKind::Chat)).await;
        assert!(chat.turn.prompt.contains(&format!("at {:.12} (the latest)", commit.as_str())), "{}", chat.turn.prompt);
        chats.push(chat);
    }

    let chat = &chats[3];
    let copy = world.home.throwaway(&shop, ItemId(4), None);
    assert_eq!(chat.verb("repo_checkout", json!({})).await.unwrap().data["path"], json!(copy));
    assert_eq!(
        within(chat, &copy, "echo $MODE ${DEPLOY-none} >> totals.txt; cat totals.txt").await,
        "fixed\ntest none"
    );
}

#[tokio::test]
async fn a_role_that_only_reads_gets_no_worktree_and_a_token_that_cannot_push() {
    let mut world = World::with(&[("role: developer", "role: reviewer")]).await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &Offer { ticket: None, ..offer("w1.1", WorkKind::Assigned) }).await;
    assert_eq!(cue.spec.item_dir, world.home.scratch(ItemId(1)));
    assert_eq!(code(cue.verb("worktree_add", json!({ "repo": "shop" })).await), "repo.not_granted");
    cue.verb("repo_checkout", json!({ "repo": "shop" })).await.unwrap();
    let url = cue.sh("git -C shop remote get-url origin").await;
    std::fs::write(cue.spec.temp_dir.join("credential"), cue.credential(&url).await).unwrap();
    cue.sh("cd shop; git fetch -q; rm .git/hooks/pre-push; if git push -q origin HEAD:refs/heads/work; then false; fi")
        .await;
}
