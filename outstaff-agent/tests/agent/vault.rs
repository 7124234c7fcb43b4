//! The vault around rounds, on the built-in forge.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_agent::Agent;
use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use outstaff_core::vault;
use outstaff_core::work::WorkKind;
use outstaff_fixtures::processes::sandboxed_launcher;
use outstaff_ports::Acting;
use serde_json::json;

use crate::harness::{Cue, Office, REPO_SECRET, World, hear, offer, soon};

async fn world() -> World {
    let mut world = World::with(&[("integrations:", "memory: { store: vault }\nintegrations:")]).await;
    world.context.launcher = Arc::new(sandboxed_launcher([world.home.root().with_file_name("renamed-ost")]));
    world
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

async fn assert_gets_no_token(cue: &Cue) {
    let url = cue.sh("git -C ~/work remote get-url origin").await;
    let (client, request) =
        (cue.client(), url.replacen("http://", "protocol=http\nhost=", 1).replacen("/git", "\npath=git", 1));
    let refused = tokio::task::spawn_blocking(move || client.git_credential(&request)).await.unwrap();
    assert_eq!(refused.unwrap_err().code, "vault.secret");
}

#[tokio::test]
async fn a_round_cannot_push_a_file_that_is_too_large_to_look_through() {
    let mut world = world().await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    cue.sh("cd ~/work/notes; head -c 5242881 /dev/zero > big; echo A > a.md; git add .; git commit -qm Both").await;
    assert_gets_no_token(&cue).await;
    end(cue, &mut office).await;
    assert_eq!(in_clone(&world, "ls notes"), "a.md\n");
}

#[tokio::test]
async fn a_file_that_git_cannot_take_holds_up_no_other() {
    let mut world = world().await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    cue.sh("cd ~/work/notes; echo A | tee a.md git~1 closed; chmod 0 closed").await;
    end(cue, &mut office).await;
    // Root reads the closed one all the same.
    assert_eq!(in_clone(&world, "ls notes | grep -vx closed"), "a.md\n");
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
    assert_gets_no_token(&cue).await;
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

/// Gives the round's git a token for the vault.
async fn sign_in(cue: &Cue) {
    let credential = cue.credential(&cue.sh("git -C ~/work remote get-url origin").await).await;
    std::fs::write(cue.spec.temp_dir.join("credential"), credential).unwrap();
}

/// Sam, once a round has left the notes "One." and "Two." and `notes/old.md` on the forge.
async fn with_notes() -> (World, Agent, Office) {
    let mut world = world().await;
    let (agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    note(&cue, "One.").await;
    note(&cue, "Two.").await;
    cue.sh("echo Old > ~/work/notes/old.md").await;
    end(cue, &mut office).await;
    (world, agent, office)
}

const KEPT: &str = "grep -h '^- ' MEMORY.md || true; ls notes";

#[tokio::test]
async fn what_a_round_has_committed_survives_its_own_git_going_wrong() {
    let (mut world, _agent, mut office) = with_notes().await;
    let ways = [
        "git pull --rebase",
        "git pull --no-rebase",
        "git fetch; git checkout origin/main",
        "git fetch; git checkout -B main origin/main",
        "git fetch; git reset origin/main",
    ];
    for (at, way) in ways.iter().enumerate() {
        let cue = world.begin(&mut office, &offer(&format!("w1.{}", at + 2), WorkKind::Assigned)).await;
        sign_in(&cue).await;
        note(&cue, &format!("Sam {at}.")).await;
        cue.sh(&format!("cd ~/work; echo New > notes/{at}.md; git add notes; git commit -qm Mine")).await;
        in_clone(&world, &format!("sed -i '/One/d; $a- Ada {at}.' MEMORY.md; git commit -qam Hers; git push -q"));
        cue.sh(&format!("cd ~/work; set +e; {way}; echo '- Late {at}.' >> MEMORY.md")).await;
        end(cue, &mut office).await;

        let mut wanted = vec!["- Two.".to_owned(), "old.md".to_owned()];
        for at in 0..=at {
            wanted.extend([
                format!("- Ada {at}."),
                format!("- Sam {at}."),
                format!("- Late {at}."),
                format!("{at}.md"),
            ]);
        }
        let mut kept = Vec::from_iter(in_clone(&world, KEPT).lines().map(str::to_owned));
        [&mut kept, &mut wanted].into_iter().for_each(|lines| lines.sort());
        assert_eq!(kept, wanted, "{way}");
        assert!(world.home.work().join(format!("notes/{at}.md")).exists(), "{way}");
    }
}

#[tokio::test]
async fn a_history_that_a_human_replaces_stays_replaced_and_a_vault_that_is_made_anew_is_filled_again() {
    let (mut world, _agent, mut office) = with_notes().await;
    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    note(&cue, "Three.").await;
    let purge = "git checkout -q --orphan new; sed -i /One/d MEMORY.md; rm notes/old.md; git commit -qam Afresh";
    in_clone(&world, &format!("{purge}; git push -qf origin new:main"));
    end(cue, &mut office).await;
    assert_eq!(in_clone(&world, KEPT), "- Two.\n- Three.\n");
    assert_eq!(in_clone(&world, "git log --format=%s"), "Add to the journal\nNote: Three.\nAfresh\n");

    std::fs::remove_dir_all(world.vault()).unwrap();
    let (team, office_context) = (&world.context.team, world.context.acting_as(Acting::Office));
    let (sam, admin) = (&team.people[0], world.registry.vault_admin(&office_context).await.unwrap().unwrap());
    admin.provide(sam, &vault::first_files(team, sam, Default::default())).await.unwrap();
    let _cue = world.begin(&mut office, &offer("w1.3", WorkKind::Assigned)).await;
    assert_eq!(in_clone(&world, KEPT), "- Two.\n- Three.\n");
}

#[tokio::test]
async fn losing_the_repository_or_the_files_brings_nothing_back_and_takes_nothing_away() {
    let (mut world, _agent, mut office) = with_notes().await;
    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    in_clone(&world, "sed -i /One/d MEMORY.md; git commit -qam Wrong; git push -q");
    cue.sh("cd ~/work; rm -rf .git/* notes/old.md").await;
    note(&cue, "Three.").await;
    end(cue, &mut office).await;
    assert_eq!(in_clone(&world, KEPT), "- Two.\n- Three.\n");

    for (run, loss) in [("w1.3", "rm -r work/.git"), ("w1.4", "rm -r work/*"), ("w1.5", "rm -r work")] {
        let lost = std::process::Command::new("sh").args(["-c", loss]).current_dir(world.home.root()).status();
        assert!(lost.unwrap().success());
        let cue = world.begin(&mut office, &offer(run, WorkKind::Assigned)).await;
        assert_eq!(cue.sh("cd ~/work; git status -s; cat MEMORY.md").await, "# Memory\n\n- Two.\n- Three.", "{loss}");
        cue.sh(&format!("echo {run} > ~/work/notes/last.md")).await;
        end(cue, &mut office).await;
        assert_eq!(in_clone(&world, KEPT), "- Two.\n- Three.\nlast.md\n", "{loss}");
    }
}

#[tokio::test]
async fn a_note_is_committed_alone() {
    let (mut world, _agent, mut office) = with_notes().await;
    let cue = world.begin(&mut office, &offer("w1.2", WorkKind::Assigned)).await;
    cue.sh("cd ~/work; echo '- By hand.' >> MEMORY.md; echo A > notes/a.md; echo B > notes/b.md; git add notes/b.md")
        .await;
    note(&cue, "Three.").await;
    assert_eq!(cue.sh("git -C ~/work status --porcelain").await, " M MEMORY.md\nA  notes/b.md\n?? notes/a.md");
    end(cue, &mut office).await;
    assert_eq!(in_clone(&world, "git log -p --format= --grep Three | grep '^[+-][^+]' | tail -n +2"), "+- Three.\n");
    assert_eq!(in_clone(&world, KEPT), "- One.\n- Two.\n- By hand.\n- Three.\na.md\nb.md\nold.md\n");
}

#[tokio::test]
async fn a_model_publishes_with_a_tool_only_what_its_round_may_read() {
    let mut world = world().await;
    let (_agent, mut office) = world.start().await;
    let cue = world.begin(&mut office, &offer("w1.1", WorkKind::Assigned)).await;
    assert!(cue.spec.tools.iter().any(|tool| tool.name == "artifact_publish"));
    let (dir, closed) = (&cue.spec.item_dir, world.vault().join("HEAD"));
    cue.sh("echo Totals > report.md; echo A=1 > .env; : > empty; mkfifo pipe; head -c 5242881 /dev/zero > big").await;
    std::os::unix::fs::symlink(&closed, dir.join("link")).unwrap();
    let publish = |file: PathBuf| cue.host.run_verb("artifact_publish", json!({ "file": file }));
    for (file, why) in [
        ("report.md".into(), "absolute path"),
        (dir.join(".env"), "holds secrets"),
        (dir.join("empty"), "is empty"),
        (dir.join("big"), "larger than 5 MiB"),
        (dir.join("pipe"), "no file that this round can read"),
        (dir.join("link"), "no file that this round can read"),
        (closed, "no file that this round can read"),
    ] {
        let refusal = soon(publish(file)).await.unwrap_err().message;
        assert!(refusal.contains(why), "{refusal}");
    }
    let asked = async { hear!(office, AgentMessage::Publish(publication) => publication).1 };
    let publication =
        tokio::select! { asked = asked => asked, early = publish(dir.join("report.md")) => panic!("{early:?}") };
    assert_eq!((publication.file, publication.sha256), ("report.md".into(), outstaff_core::ledger::sha256("Totals\n")));
}
