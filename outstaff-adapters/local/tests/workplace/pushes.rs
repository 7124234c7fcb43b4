//! What the forge takes from git, and what it refuses.

use outstaff_core::event::Happening;
use outstaff_core::pull_request::PrState;
use outstaff_ports::contract::workplace::Seat;
use outstaff_ports::random_token;

use crate::site::{Ground, Site, fails_with, shop, team};

#[tokio::test]
async fn an_agent_never_pushes_the_default_branch_whatever_it_is_called() {
    let site = Ground::new("stable").await.open(team()).await;
    let git = site.checkout(Seat::Developer).await;
    let before = git.head().await;
    git.commit(&[("a.txt", "a")]).await;
    for refspec in ["HEAD:stable", "+HEAD:stable", ":stable"] {
        fails_with(git.attempt(&["push", "origin", refspec]).await, "stable is protected: push a branch");
    }
    for refspec in ["HEAD:refs/tags/stable", "HEAD:refs/heads/STABLE", "HEAD:refs/heads/HEAD"] {
        fails_with(git.attempt(&["push", "origin", refspec]).await, "could be taken for the default branch");
    }
    assert_eq!(site.ground.bare().run(&["for-each-ref", "--format=%(objectname)"]).await, before.as_str());
}

#[tokio::test]
async fn a_human_only_fast_forwards_the_default_branch() {
    let site = Site::new().await;
    let git = site.checkout(Seat::Human).await;
    let pushed = git.commit(&[("a.txt", "a")]).await;
    git.run(&["push", "origin", "main"]).await;
    fails_with(git.attempt(&["push", "origin", "+HEAD~:main"]).await, "history cannot be rewritten");
    fails_with(git.attempt(&["push", "origin", ":main"]).await, "cannot be deleted");
    assert_eq!(site.vcs(Seat::Office).await.repository(&shop()).await.unwrap().head, Some(pushed));
}

#[tokio::test]
async fn only_branches_and_tags_are_pushed_and_only_a_human_moves_a_tag() {
    let site = Site::new().await;
    let git = site.checkout(Seat::Developer).await;
    git.commit(&[("a.txt", "a")]).await;
    for name in ["refs/pull/1/head", "refs/notes/commits", "refs/replace/x", "refs/incoming/x"] {
        fails_with(git.attempt(&["push", "origin", &format!("HEAD:{name}")]).await, "only branches and tags");
    }
    git.run(&["tag", "--annotate", "--message=First", "v1"]).await;
    git.run(&["push", "origin", "v1", "HEAD:refs/heads/feat"]).await;
    fails_with(git.attempt(&["push", "origin", ":v1"]).await, "only a human");
    fails_with(git.attempt(&["push", "origin", "HEAD:refs/heads/feat/x"]).await, "both this and refs/heads/feat");
    site.checkout(Seat::Human).await.run(&["push", "origin", ":v1", ":feat"]).await;
    git.run(&["push", "origin", "HEAD:refs/heads/feat/x"]).await;
    fails_with(git.attempt(&["push", "origin", "HEAD:refs/heads/feat"]).await, "both this and refs/heads/feat/x");
}

#[tokio::test]
async fn a_refused_ref_holds_back_the_others_only_in_an_atomic_push() {
    let site = Site::new().await;
    let (git, office) = (site.checkout(Seat::Developer).await, site.vcs(Seat::Office).await);
    let commit = git.commit(&[("a.txt", "a")]).await;
    let both = ["push", "origin", "HEAD:main", "HEAD:refs/heads/работа"];
    fails_with(git.attempt(&[&both[..], &["--atomic"]].concat()).await, "another ref of this atomic push");
    assert_eq!(office.branch_head(&shop(), &"работа".into()).await.unwrap(), None);
    fails_with(git.attempt(&both).await, "main is protected");
    assert_eq!(office.branch_head(&shop(), &"работа".into()).await.unwrap(), Some(commit));
}

#[tokio::test]
async fn large_pushes_and_every_kind_of_clone_work() {
    let site = Site::new().await;
    let git = site.checkout(Seat::Human).await;
    // Past git's buffer of 1 MiB the push is chunked, and with many refs to ask for a fetch is compressed.
    let noise: String = (0..40_000).map(|_| random_token().expose().to_owned()).collect();
    let mut refspecs = vec!["main".to_owned()];
    git.commit(&[("noise.txt", &noise)]).await;
    for at in 0..30 {
        refspecs.push(format!("{}:refs/heads/b{at}", git.commit(&[("n.txt", &at.to_string())]).await));
    }
    git.run(&["push", "origin"].into_iter().chain(refspecs.iter().map(String::as_str)).collect::<Vec<_>>()).await;
    let url = git.run(&["remote", "get-url", "origin"]).await;
    for option in ["--config=protocol.version=2", "--config=protocol.version=0", "--filter=blob:none", "--depth=1"] {
        let clone = site.clone_from(&url, &[option]).await.unwrap();
        assert!(std::fs::read_to_string(clone.0.join("noise.txt")).unwrap() == noise, "{option}");
        clone.commit(&[("from.txt", option)]).await;
        clone.run(&["push", "--force", "origin", "HEAD:refs/heads/again"]).await;
    }
    site.ground.bare().run(&["fsck", "--strict"]).await;
}

#[tokio::test]
async fn deleting_a_branch_closes_its_pull_request_and_keeps_the_commits() {
    let site = Site::new().await;
    let git = site.checkout(Seat::Developer).await;
    let pr = site.propose(&git, "one", &[("a.txt", "a")]).await;
    let since = site.forge_cursor().await;
    site.ground.bare().run(&["pack-refs", "--all"]).await;
    git.run(&["push", "origin", ":one"]).await;
    assert_eq!(site.forge_news(&since).await, [Happening::PrClosed { pr: pr.id.clone() }]);
    assert_eq!(site.vcs(Seat::Office).await.pull_request(&pr.id).await.unwrap().state, PrState::Closed);
    assert_eq!(
        git.run(&["ls-remote", "origin", "one", "refs/pull/*"]).await,
        format!("{}\trefs/pull/1/head", pr.head_commit)
    );
}
