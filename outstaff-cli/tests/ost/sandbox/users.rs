//! An OS user for each agent.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Ran, Site, person, round};
use serde_json::json;

const NOBODY: u32 = 65534;

const WORK: &str = r#"id -u > "$SHARED/$OUTSTAFF_TICKET"; test "$(id -G)" = "$(id -u)"
echo Cached > ~/.cache/file; echo Kept >> ~/work/notes/kept.md; git -C ~/work status > /dev/stderr
cat "$OUTSTAFF_PROMPT_FILE" ~/work/CLAUDE.md > "$TMPDIR/read"; ost note add "Did $OUTSTAFF_TICKET.""#;

/// A machine whose folders and `ost` every user can get to, as they must. It is gone with the folder.
fn open_site() -> (Site, tempfile::TempDir) {
    let bin = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap();
    let (built, ost) = (env!("CARGO_BIN_EXE_ost"), bin.path().join("ost"));
    fs::hard_link(built, &ost).or_else(|_| fs::copy(built, &ost).map(drop)).unwrap();
    let site = Site::new(ost);
    for (folder, mode) in [("..", 0o755), ("shared", 0o777)] {
        fs::set_permissions(site.path(folder), Permissions::from_mode(mode)).unwrap();
    }
    (site, bin)
}

fn team(site: &Site, users: bool) {
    let people = [person("sam", "developer"), person("kim", "developer"), person("rae", "reviewer")];
    let (work, close) = ("sh -e \"$SHARED/work.sh\"", r#"ost ticket move "$OUTSTAFF_TICKET" done"#);
    let rounds = [
        round(json!({ "title": "Change" }), &[work, OPEN_A_PULL_REQUEST]),
        round(json!({ "title": "Read" }), &[work, "ost repo checkout && touch shop/built", close]),
    ];
    site.write("shared/work.sh", WORK);
    site.team(json!({ "people": people, "sandbox": { "users": users } }), json!(rounds));
}

#[test]
#[ignore = "needs root"]
fn each_agent_works_as_a_user_of_its_own_and_the_team_can_change_its_mind() {
    let (site, _bin) = open_site();
    let work = |title: &str, agent: &str| {
        let (key, (status, with)) =
            (site.file(title, agent), if title == "Read" { ("done", agent) } else { ("review", "ada") });
        site.until_ticket(&key, status, with);
        let (user, home) = (site.read(&format!("shared/{key}")), site.path(&format!("state/agents/{agent}")));
        assert_eq!(user.trim(), home.metadata().unwrap().uid().to_string());
        assert_eq!(site.ost(&["vault", "log", agent, "MEMORY.md"])[0]["subject"], format!("Note: Did {key}."));
        home.metadata().unwrap().uid()
    };
    team(&site, false);
    let up = site.up();
    assert_eq!(work("Change", "sam"), 0);
    drop(up);

    team(&site, true);
    let up = site.up();
    let [sam, kim, rae] = [work("Change", "sam"), work("Change", "kim"), work("Read", "rae")];
    assert!(sam != 0 && sam != kim && kim != rae && rae != sam);
    site.ost(&["verify"]);
    // With no sandbox around it, Kim's user still reads its own home and nothing else.
    let lists = |path: &str| Ran::of(site.command("ls").arg(site.path(path)).uid(kim).gid(kim)).code == Some(0);
    let places = ["agents/kim/work", "agents/sam/work", "agents", "office", "workplace", "transcripts"];
    assert_eq!(places.map(|place| lists(&format!("state/{place}"))), [true, false, false, false, false, false]);
    site.until("the home is gone", || fs::remove_dir_all(site.path("state/agents/kim")).ok());
    assert_eq!(work("Change", "kim"), kim);
    drop(up);

    team(&site, false);
    let _up = site.up();
    assert_eq!(work("Change", "sam"), 0);
    assert!(!site.read("up.log").contains("ould not"), "{}", site.read("up.log"));
}

#[test]
#[ignore = "needs root"]
fn users_are_refused_to_anyone_but_root_and_where_they_could_not_get_to_their_homes() {
    let (mut site, _bin) = open_site();
    team(&site, true);
    let ran = Ran::of(site.ost_command(&["up", "--port", "0"]).uid(NOBODY).gid(NOBODY));
    assert!(ran.code == Some(1) && ran.err.contains("only root can do"), "{ran:?}");

    fs::set_permissions(site.path("home"), Permissions::from_mode(0o700)).unwrap();
    site.env.insert("OUTSTAFF_STATE_DIR", site.path("home/state").into());
    assert!(site.refused(&["up", "--port", "0"]).contains("~site/home is closed to other users"));
    assert!(!site.path("home/state").exists());
}
