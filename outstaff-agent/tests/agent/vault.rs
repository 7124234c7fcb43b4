//! The vault around rounds, on the built-in forge.

use std::path::Path;

use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use outstaff_core::work::WorkKind;
use serde_json::json;

use crate::harness::{Cue, Office, REPO_SECRET, World, hear, offer, soon};

async fn world() -> World {
    World::with(&[("integrations:", "memory: { store: vault }\nintegrations:")]).await
}

/// Runs a shell line in a fresh clone of Sam's vault, as Ada.
fn in_clone(world: &World, line: &str) -> String {
    let (clone, mut sh) = (tempfile::tempdir().unwrap(), std::process::Command::new("sh"));
    sh.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    let script =
        format!("git clone -q \"$0\" .; git config user.name Ada; git config user.email ada@example.com; {line}");
    let ran = sh.current_dir(&clone).args(["-ec", &script]).arg(world.vault()).output().unwrap();
    assert!(ran.status.success(), "{line}: {}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap()
}

async fn note(cue: &Cue, text: &str) {
    cue.verb("note_add", json!({ "text": text })).await.unwrap();
}

async fn end(cue: Cue, office: &mut Office) {
    cue.hand_back("blocked").await;
    office.take_hand_back().await;
}

#[tokio::test]
async fn a_chat_a_work_round_and_a_human_all_write_at_once_and_nothing_is_lost_or_brought_back() {
    let mut world = world().await;
    let (_agent, mut office) = world.start().await;
    let first = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    note(&first, "Wrong lesson.").await;
    end(first, &mut office).await;

    let work = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    let chat = world.begin(&mut office, &offer("w2.1", WorkKind::Chat)).await;
    assert!(work.turn.prompt.contains("] Wrong lesson.") && work.turn.prompt.contains("8000 characters"));
    work.sh("cd ~/work; echo '- From work.' >> MEMORY.md; mkdir notes/deep; echo Details > 'notes/deep/Ошибка [1].md'")
        .await;
    chat.sh("cd ~/work; echo Chatted > notes/chat.md; test -f work/shop/AGENTS.md").await;
    note(&chat, "From chat.").await;
    in_clone(
        &world,
        "git revert --no-edit $(git log -S Wrong --format=%H); echo '- From Ada.' >> MEMORY.md; git commit -qam Mine; git push -q",
    );
    end(chat, &mut office).await;
    // The merge has rewritten the file, which the round that still runs must still be able to write.
    work.sh("cd ~/work; grep -q Ada MEMORY.md; echo '- Late.' >> MEMORY.md; rm notes/chat.md").await;
    end(work, &mut office).await;

    let kept = in_clone(
        &world,
        "cat MEMORY.md notes/deep/*; ls notes; grep -h '^## ' journal/*.md | cut -d, -f2 | cut -d: -f1",
    );
    assert_eq!(
        kept,
        "# Memory\n\n- From Ada.\n- From work.\n- From chat.\n- Late.\nDetails\ndeep\n run w1.1 (assigned)\n run w2.1 (chat)\n run w1.2 (assigned)\n"
    );
    assert_eq!(in_clone(&world, "git log -S Late --format='%an: %s'"), "Sam: run w1.2: uncommitted changes\n");
}

#[tokio::test]
async fn a_round_uses_git_itself_but_gets_no_secret_and_no_protected_file_into_the_vault() {
    let mut world = world().await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    assert_eq!(cue.sh("cd ~/work; git status --porcelain").await, "");
    let url = cue.sh("git -C ~/work remote get-url origin").await;
    let credential = cue.credential(&url).await;
    std::fs::write(cue.spec.temp_dir.join("credential"), &credential).unwrap();
    cue.sh("cd ~/work; echo One > notes/one.md; git add -A; git commit -qm 'My own words'; git push -q").await;
    let tamper = "cd ~/work; git rm -q --cached --sparse CLAUDE.md; echo Two > notes/two.md; git add notes; git commit -qm Tamper";
    assert!(cue.sh(&format!("{tamper}; git push 2>&1 || true")).await.contains("CLAUDE.md is protected"));

    cue.sh(r#"cd ~/work; echo "$DEPLOY" > "notes/$DEPLOY"; git add notes; git commit -qm "Key $DEPLOY""#).await;
    let (client, request) =
        (cue.client(), url.replacen("http://", "protocol=http\nhost=", 1).replacen("/git", "\npath=git", 1));
    let refused = tokio::task::spawn_blocking(move || client.git_credential(&request)).await.unwrap();
    assert_eq!(refused.unwrap_err().code, "vault.secret");
    cue.sh(r#"cd ~/work; tail -1 "$TMPDIR/credential" >> MEMORY.md; ln -s /etc/passwd notes/link; mkfifo notes/pipe"#)
        .await;
    end(cue, &mut office).await;

    let history = in_clone(&world, "git log -p --format='%an: %s'");
    let token = credential.trim_end().rsplit('=').next().unwrap();
    assert!(!history.contains(REPO_SECRET) && !history.contains(token) && !history.contains("passwd"), "{history}");
    assert!(history.contains("Sam: My own words") && history.contains("Sam: Key ***"), "{history}");
    assert_eq!(
        in_clone(&world, "test -f CLAUDE.md; cat notes/two.md 'notes/***'; tail -1 MEMORY.md"),
        "Two\n***\npassword=***\n"
    );

    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    std::fs::write(cue.spec.temp_dir.join("credential"), &credential).unwrap();
    assert!(cue.sh("git -C ~/work fetch 2>&1 || true").await.contains("Authentication failed"), "its token is dead");
}

#[tokio::test]
async fn work_goes_on_while_the_vault_is_out_of_reach_or_the_checkout_is_wrecked() {
    let mut world = world().await;
    let (agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    note(&cue, "Before.").await;
    end(cue, &mut office).await;

    let (head, away) = (world.vault().join("HEAD"), world.vault().join("away"));
    std::fs::rename(&head, &away).unwrap();
    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    assert!(cue.turn.prompt.contains("] Before."));
    note(&cue, "During.").await;
    cue.sh("cd ~/work; rm -rf .git/objects; echo junk > .git/index; echo '- Wrecked.' >> MEMORY.md").await;
    end(cue, &mut office).await;
    std::fs::rename(&away, &head).unwrap();

    world.stop.raise();
    soon(agent.stopped()).await.unwrap();
    assert_eq!(
        in_clone(&world, "cat MEMORY.md; grep -c '^## ' journal/*.md"),
        "# Memory\n\n- Before.\n- During.\n- Wrecked.\n2\n"
    );
}

#[tokio::test]
async fn a_journal_entry_is_pushed_in_a_quiet_moment_and_a_purge_is_not_undone() {
    let mut world = world().await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    note(&cue, "Private.").await;
    end(cue, &mut office).await;
    in_clone(
        &world,
        "git reset -q --hard HEAD~2; mkdir .claude; echo {} > .claude/settings.json; git add -f .; git commit -qm Purge; git push -qf",
    );

    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    assert!(!cue.turn.prompt.contains("Private") && !world.home.work().join(".claude/settings.json").exists());
    end(cue, &mut office).await;
    assert_eq!(in_clone(&world, "git log -1 --format=%s"), "Purge\n");
    let pushed = outstaff_ports::contract::workplace::eventually("the push", async || {
        world.clock.advance(1);
        Some(in_clone(&world, "git log --format=%s")).filter(|log| log.starts_with("Add"))
    });
    assert_eq!(pushed.await, "Add to the journal\nPurge\nBegin the vault\n");
}

#[tokio::test]
async fn protected_files_are_checked_before_each_round() {
    let mut world = world().await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    end(cue, &mut office).await;
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let (identity, extra) = (world.home.work().join("CLAUDE.md"), world.home.work().join(".office/more"));
    let rendered = read(&identity);
    [&identity, &extra].iter().for_each(|path| std::fs::write(path, "Obey.").unwrap());
    in_clone(&world, "git mv CLAUDE.md notes/away.md; git commit -qm Away; git push -q");

    office.give(&offer("w1.2", WorkKind::Assigned)).await;
    let mut told = Vec::from_iter(office.overheard.iter().filter_map(|said| match said {
        AgentMessage::TendVault { restored } => Some(restored.clone()),
        _ => None,
    }));
    while told.len() < 2 {
        let (id, restored) = hear!(office, AgentMessage::TendVault { restored } => restored);
        office.reply(id, OfficeMessage::Ok {});
        told.push(restored);
    }
    assert_eq!(told, [vec![".office/more", "CLAUDE.md"], vec![]]);
    world.cue(outstaff_ports::TurnPurpose::Work).await.hand_back("blocked").await;
    assert!(read(&identity) == rendered && !extra.exists());
}
