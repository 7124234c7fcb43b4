//! Repositories and git settings as people have them.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, round};
use serde_json::json;

use super::site;
use crate::OST;

/// A team whose round runs this script before it opens a pull request, on a project with this check.
fn team(site: &Site, script: &str, check: &str) {
    site.write("shared/work.sh", script);
    let repo = site.repo(json!({ "checks": [{ "name": "test", "run": check }] }));
    let work = round(json!({ "kind": "assigned" }), &[r#"sh -ex "$SHARED/work.sh""#, OPEN_A_PULL_REQUEST]);
    site.team(json!({ "repos": [repo], "policies": { "retry": { "max_failures": 1 } } }), json!([work]));
    site.ost(&["remote", "add"]);
}

/// Takes a ticket to the merge, and gives the diff.
#[track_caller]
fn merge_a_ticket(site: &Site) -> String {
    let key = site.file("Say hi", "sam");
    let ticket =
        site.until("it is back", || Some(site.ost(&["ticket", "show", &key])).filter(|it| it["assignee"] == "ada"));
    assert_eq!(ticket["status"], "review", "{ticket:#}");
    let number = site.ost(&["pr", "list"])[0]["number"].to_string();
    let checks = site.until("it is checked", || {
        Some(site.run(&["pr", "checks", &number]).out).filter(|it| it.contains("passed") || it.contains("failed"))
    });
    assert!(checks.contains("passed"), "{checks}");
    let diff = site.run(&["pr", "diff", &number]).succeeded();
    site.ost(&["pr", "merge", &number]);
    site.until_ticket(&key, "done", "sam");
    diff
}

#[test]
fn links_submodules_and_names_that_are_no_text_go_all_the_way_round() {
    let site = site();
    let names: [&[u8]; 5] = [b"caf\xe9.txt", b"line\nbreak", b"-rf", b"README.MD", b"\"quoted\" \\ name"];
    let file = |name| site.path("shop").join(OsStr::from_bytes(name));
    names.iter().for_each(|name| fs::write(file(name), "Before\n").unwrap());
    for (target, name) in [("README.md", "link"), ("/no/such/file", "dangling"), ("loop", "loop"), ("..", "up")] {
        symlink(target, file(name.as_bytes())).unwrap();
    }
    site.write("shop/.gitmodules", "[submodule \"vendor\"]\npath = vendor\nurl = ../vendor.git\n");
    site.write("shop/.gitattributes", "*.bat text eol=crlf\n*.psd filter=lfs diff=lfs merge=lfs -text\n");
    site.git(&["add", "."]);
    site.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor", "a".repeat(40))]);
    site.git(&["commit", "--quiet", "--message", "Odd things"]);
    let work = r#"test -z "$(git status --porcelain)"
        printf 'Apr\350s\n' | tee -a caf*.txt; ln -sf ./-rf link; mkfifo pipe; printf 'a\r\n' > run.bat"#;
    team(&site, work, "test -L loop && test -d vendor");
    let _up = site.up();
    assert!(merge_a_ticket(&site).contains("caf"));
    site.git(&["pull", "--quiet", "outstaff", "main"]);
    assert_eq!(fs::read(file(names[0])).unwrap(), b"Before\nApr\xe8s\n");
    assert_eq!(fs::read_link(file(b"link")).unwrap().as_os_str(), "./-rf");
    assert!(site.git(&["ls-tree", "HEAD", "vendor"]).starts_with("160000"));
    site.until("the worktree is cleared away", || {
        (!site.path("state/agents/sam/worktrees/shop/w1").exists()).then_some(())
    });
}

#[test]
fn the_users_git_settings_hooks_and_stale_lock_do_not_touch_the_team() {
    let site = site();
    for hook in ["pre-commit", "pre-push", "post-checkout", "reference-transaction", "pre-receive"] {
        site.write(&format!("home/hooks/{hook}"), "#!/bin/sh\nexit 1\n");
        fs::set_permissions(site.path(&format!("home/hooks/{hook}")), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let settings = "[commit]\ngpgsign = true\n[gpg]\nprogram = false\n[push]\ngpgSign = true\n\
        [core]\nautocrlf = true\nsafecrlf = true\nhooksPath = ~/hooks\nexcludesFile = ~/ignored\npager = false\n\
        [color]\nui = always\n[diff]\nnoprefix = true\nexternal = false\n[log]\nshowSignature = true\n\
        [safe]\nbareRepository = explicit\n[protocol \"file\"]\nallow = never\n[transfer]\nfsckObjects = true\n\
        [init]\ndefaultBranch = trunk\ndefaultRefFormat = reftable\n[i18n]\nlogOutputEncoding = UTF-16\n\
        [format]\npretty = oneline\n[merge]\nverifySignatures = true\n";
    site.write("home/.gitconfig", site.read("home/.gitconfig") + settings);
    site.write("home/ignored", "*.txt\n");
    site.write("shop/.git/index.lock", "");
    team(&site, "ost note add 'Ada signs her commits.'", "! grep -q \"$(printf '\\r')\" README.md");
    let _up = site.up();
    assert!(merge_a_ticket(&site).contains("+ACME-1"));
    let commit = site.ost(&["vault", "log", "sam", "MEMORY.md"])[0]["commit"].take();
    assert!(site.run(&["vault", "diff", "sam", commit.as_str().unwrap()]).succeeded().contains("Ada signs"));
    assert!(site.path("shop/.git/index.lock").exists());
}

#[test]
#[ignore = "needs `git-lfs`"]
fn a_project_with_git_lfs_is_worked_on_with_its_pointers() {
    let site = site();
    site.git(&["lfs", "install"]);
    site.git(&["lfs", "track", "*.psd"]);
    site.write("shop/logo.psd", [7; 4096]);
    site.git(&["add", "."]);
    site.git(&["commit", "--quiet", "--message", "Add the logo"]);
    team(&site, "grep -q '^oid sha256:' logo.psd", "test -f logo.psd");
    let _up = site.up();
    merge_a_ticket(&site);
    site.git(&["pull", "--quiet", "outstaff", "main"]);
    assert_eq!(fs::read(site.path("shop/logo.psd")).unwrap(), [7; 4096]);
    site.commit("later.txt", "Ada's own.\n");
    site.git(&["push", "--quiet", "outstaff", "main"]);
}

#[test]
fn an_empty_project_is_refused_until_it_has_a_commit_and_may_then_be_rewritten_and_renamed() {
    let site = Site::bare(OST);
    site.git(&["init", "--quiet", "--initial-branch=master"]);
    team(&site, "", "true");
    assert!(site.refused(&["up", "--port", "0"]).contains("Make a first commit"));
    site.commit("README.md", "# Shop\n");
    site.commit("draft.txt", "A mistake.\n");
    drop(site.up());

    site.git(&["commit", "--quiet", "--amend", "--message", "Other words"]);
    site.git(&["branch", "--move", "main"]);
    site.git(&["reflog", "expire", "--expire=now", "--all"]);
    site.git(&["gc", "--quiet", "--prune=now"]);
    let _up = site.up();
    assert!(site.happenings()[0]["text"].as_str().unwrap().contains("git pull outstaff master"));
    merge_a_ticket(&site);
    site.git(&["pull", "--quiet", "--rebase", "outstaff", "master"]);
    assert_eq!(site.read("shop/ACME-1.txt"), "ACME-1\n");
}
