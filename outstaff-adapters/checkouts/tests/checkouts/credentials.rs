use std::path::PathBuf;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::Engine;
use outstaff_core::ids::ItemId;
use outstaff_core::repository::Access;
use outstaff_ports::Checkouts;

use crate::world::{TOKEN, World};

fn encoded_token() -> String {
    base64::engine::general_purpose::STANDARD.encode(format!("sam:{TOKEN}"))
}

/// Git's plain-file protocol, for those who have the token.
async fn serve(State(root): State<PathBuf>, uri: Uri, headers: HeaderMap) -> Result<Vec<u8>, StatusCode> {
    if headers.get("authorization").is_none_or(|given| *given != format!("Basic {}", encoded_token())) {
        return Err(StatusCode::UNAUTHORIZED);
    }
    std::fs::read(root.join(uri.path().trim_start_matches('/'))).map_err(|_| StatusCode::NOT_FOUND)
}

#[tokio::test]
async fn a_fetch_signs_in_and_leaves_the_token_nowhere() {
    let world = World::new();
    world.sh(&world.root, "git -C shop.git update-server-info");
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut origin = world.origin();
    origin.repository.clone_url = format!("http://{}/shop.git", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().fallback(serve).with_state(world.root.clone())).into_future(),
    );

    let mut wrong = origin.clone();
    wrong.credentials.password = "another".into();
    world.checkouts.follow(&wrong).await.unwrap_err();
    world.checkouts.worktree(&origin, ItemId(1), None).await.unwrap();
    world.assert_fresh(1);
    assert_eq!(world.sh(world.home.root(), &format!("grep -rlF -e {TOKEN} -e {} . || true", encoded_token())), "");
}

#[tokio::test]
async fn git_asks_only_our_helper_and_tells_it_the_path() {
    let mut world = World::new();
    world.worktree(1, None).await;
    let config = world.in_clone("cat .git/config");
    world.restart();
    world.worktree(1, None).await;
    assert_eq!(world.in_clone("cat .git/config"), config);
    world.sh(
        world.home.root(),
        r#"git config --global credential.helper '!echo username=keychain; echo password=keychain; :'
           mkdir bin; printf '#!/bin/sh\necho "username=$*"\nsed -n s/^path=/password=/p\n' > bin/ost; chmod +x bin/ost"#,
    );
    let filled = world
        .round(1, "PATH=~/bin:$PATH; echo url=https://forge.example/acme/shop.git | git credential fill | tail -2");
    assert_eq!(filled, "username=git-credential get\npassword=acme/shop.git");
}

#[tokio::test]
async fn the_hook_keeps_pushes_off_the_default_branch_and_out_of_a_read_grant() {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(1, "git switch -qc stable-ish && git commit -q --allow-empty -m Work && git push -q");
    assert_eq!(world.round(1, "git log -1 --format='%an <%ae>'"), "Sam O'Neil <sam@example.com>");
    let refusal = world.try_sh(&world.dir(1), "git push origin HEAD:stable").unwrap_err();
    assert!(refusal.starts_with("Agents never push to stable."), "{refusal}");

    world.checkouts.follow(&outstaff_ports::Origin { access: Access::Read, ..world.origin() }).await.unwrap();
    let refusal = world.try_sh(&world.dir(1), "git push origin HEAD:refs/heads/other").unwrap_err();
    assert!(refusal.starts_with("You may only read"), "{refusal}");
}
