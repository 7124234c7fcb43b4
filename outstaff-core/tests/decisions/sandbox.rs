//! What rounds and checks are confined to.

use std::path::{Path, PathBuf};

use outstaff_core::ids::ItemId;
use outstaff_core::permissions::Profile;
use outstaff_core::round::Home;
use outstaff_core::sandbox::{Confinement, seatbelt_profile};
use outstaff_core::team::{Team, TeamFile};

const TEAM: &str = include_str!("../../../fixtures/permissions/team.yaml");

fn writable(handle: &str, profile: Option<Profile>) -> Vec<PathBuf> {
    let team = Team::from(serde_yaml::from_str::<TeamFile>(TEAM).unwrap());
    let person = team.person(&handle.into()).unwrap();
    let profile = profile.unwrap_or(team.profile(person));
    Confinement::round(&team, person, profile, &Home::new("/h"), ItemId(7), Path::new("/t")).write
}

#[test]
fn a_round_writes_checkouts_only_where_its_grant_and_its_profile_agree() {
    let own = ["/h/scratch/w7", "/t", "/h/work/MEMORY.md", "/h/work/notes", "/h/work/journal", "/h/work/.git"]
        .map(PathBuf::from);
    let granted = ["/h/worktrees/shop", "/h/repos/shop/.git", "/h/worktrees/site", "/h/repos/site/.git"];

    assert_eq!(writable("sam", None), [&granted.map(PathBuf::from)[..], &own].concat());
    assert_eq!(writable("sam", Some(Profile::Chat)), own[..5]);
    assert_eq!(writable("rae", None), own);
}

#[test]
fn the_seatbelt_profile_keeps_paths_as_text() {
    let write = [r#"/Users/ada/Ada's "side" projects\")) (allow default"#.into()];
    insta::assert_snapshot!(seatbelt_profile(&["/usr".into(), "/Users/ada/.rustup".into()], &write));
}
