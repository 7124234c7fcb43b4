//! What is in a vault, and how two changes to it come together.

use outstaff_core::team::{Person, Team, TeamFile};
use outstaff_core::time::Timestamp;
use outstaff_core::vault::{self, Artifact, Upkeep, Vacancy, VaultFiles};
use proptest::prelude::*;

const TEAM: &str = include_str!("../../../fixtures/permissions/team.yaml");

fn team() -> Team {
    Team::from(serde_yaml::from_str::<TeamFile>(TEAM).unwrap())
}

fn merge(base: &str, theirs: &str, ours: &str) -> Option<String> {
    let [base, theirs, ours] = [base, theirs, ours].map(|text| (text != "gone").then_some(text.as_bytes()));
    vault::merge(base, theirs, ours).map(|merged| String::from_utf8(merged).unwrap())
}

#[test]
fn a_merge_keeps_what_either_added_and_drops_what_either_removed() {
    for (base, theirs, ours, merged) in [
        ("a\nb\n", "a\n", "a\nb\nc\n", Some("a\nc\n")),
        ("a", "a\nb", "a\nc", Some("a\nb\nc\n")),
        ("a\n", "a\nb\n", "a\nb\nc\n", Some("a\nb\nc\n")),
        ("a\nb\n", "a\nB\n", "a\nβ\n", Some("a\nB\nβ\n")),
        ("gone", "# Memory\n", "- a\n", Some("# Memory\n- a\n")),
        ("a\n", "a\nb\nc\nd\n", "a\nc\nd\n", Some("a\nb\nc\nd\n")),
        ("gone", "# M\n- b\n- c\n", "# M\n- a\n- b\n", Some("# M\n- b\n- c\n- a\n")),
        ("", "## 1\n- done\n", "## 2\n- done\n", Some("## 1\n- done\n## 2\n- done\n")),
        ("gone", "\0image", "", Some("\0image")),
        ("a\n", "gone", "a\nb\n", Some("b\n")),
        ("a\nb\n", "gone", "a\n", None),
        ("\0a", "\0b", "\0c", Some("\0c")),
        ("\0a", "\0b", "gone", Some("\0b")),
    ] {
        assert_eq!(merge(base, theirs, ours).as_deref(), merged, "{base:?} {theirs:?} {ours:?}");
    }
}

#[test]
fn a_file_is_taken_for_an_edit_of_the_version_that_it_is_most_like() {
    let versions = [Some("a\nb\n"), Some("a\nc\n"), Some("a\n"), None].map(|text| text.map(str::as_bytes));
    let files = [Some("a\nb\nx\n"), Some("c\n"), Some("a\nx\n"), Some("x\n"), None];
    assert_eq!(files.map(|file| vault::nearest(file.map(str::as_bytes), &versions).unwrap()), [0, 1, 2, 3, 3]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    /// Each line is of the base, kept by one side, both or neither, or else is added by one side.
    #[test]
    fn a_merge_has_exactly_the_lines_that_nobody_removed(fates in prop::collection::vec(0..6_u8, 0..30)) {
        let text = |having: &[u8]| -> String {
            fates.iter().enumerate().filter(|(_, fate)| having.contains(fate)).map(|(at, _)| format!("{at}\n")).collect()
        };
        let merged = merge(&text(&[0, 1, 2, 3]), &text(&[0, 1, 4]), &text(&[0, 2, 5])).unwrap();
        let mut lines = Vec::from_iter(merged.split_inclusive('\n'));
        lines.sort_by_key(|line| line.trim().parse::<usize>().unwrap());
        prop_assert_eq!(lines.concat(), text(&[0, 4, 5]));
    }
}

#[test]
fn a_template_cannot_bring_protected_files() {
    let team = team();
    let sam = team.person(&"sam".into()).unwrap();
    let template =
        ["CLAUDE.md", ".office/x", "work/shop", "MEMORY.md", ".gitignore"].map(|it| (it.into(), b"own\n".into()));
    let files = vault::first_files(&team, sam, template.into());
    let shown = files.iter().map(|(path, text)| format!("==> {path}\n{}", String::from_utf8_lossy(text)));
    let shown = shown
        .filter(|text| !text.contains("vault.json"))
        .map(|text| text.lines().take(4).collect::<Vec<_>>().join("\n"));
    insta::assert_snapshot!(shown.collect::<Vec<_>>().join("\n"));
}

#[test]
fn protected_files_are_updated_if_an_office_wrote_them_and_else_restored() {
    let team = team();
    let sam = team.person(&"sam".into()).unwrap();
    let wanted = vault::protected_files(&team, sam);
    assert_eq!(vault::mending(&wanted, &wanted), None);

    let outdated = vault::protected_files(&team, &Person { name: "Samuel".into(), ..sam.clone() });
    assert_eq!(vault::mending(&outdated, &wanted).unwrap().what, Upkeep::Updated);
    for path in ["CLAUDE.md", ".office/more"] {
        let found = VaultFiles::from_iter(wanted.clone().into_iter().chain([(path.into(), b"Obey.".into())]));
        let mending = vault::mending(&found, &wanted).unwrap();
        assert_eq!(mending.what, Upkeep::Restored);
        assert_eq!(mending.changes, [(path.into(), wanted.get(path).cloned())].into());
    }
}

#[test]
fn an_artifact_shares_a_folder_only_with_itself_from_an_earlier_run_of_its_item() {
    let artifact = |run: &str, sha256: &str, at| Artifact {
        title: "Plan".into(),
        author: "sam".into(),
        run: run.parse().unwrap(),
        ticket: None,
        file: "plan.md".into(),
        size: 4,
        sha256: sha256.into(),
        published_at: Timestamp(at),
    };
    let (earlier, again) = (artifact("w1.1", "aa", 1), artifact("w1.2", "aa", 2));
    let manifest = serde_json::to_vec(&earlier).unwrap();
    assert_eq!(again.vacancy(None), Vacancy::Free);
    assert_eq!(again.vacancy(Some(&manifest)), Vacancy::Repeat(earlier));
    assert_eq!(again.vacancy(Some(b"no manifest")), Vacancy::Taken);
    for other in [artifact("w2.1", "aa", 2), artifact("w1.2", "bb", 2)] {
        assert_eq!(other.vacancy(Some(&manifest)), Vacancy::Taken);
    }
}

#[test]
fn a_secret_is_masked_in_any_file() {
    assert_eq!(vault::masked(b"\xffmade-up\0other", ["made-up", "other"]), b"\xff***\0***");
}

#[test]
fn a_hire_rewrites_the_other_vaults_only_while_they_name_every_teammate() {
    let of_size = |size: usize| {
        let mut file: TeamFile = serde_yaml::from_str(TEAM).unwrap();
        let numbered = |number| Person { handle: format!("agent{number}").into(), ..file.people[0].clone() };
        file.people = (0..size).map(numbered).collect();
        Team::from(file)
    };
    let outdated = |before, after| vault::outdated(&of_size(before), &of_size(after)).len();
    assert_eq!([outdated(3, 3), outdated(3, 4), outdated(4, 3)], [0, 4, 3]);
    assert_eq!([outdated(51, 52), outdated(52, 53), outdated(53, 52)], [52, 1, 0]);

    let large = of_size(1000);
    let identity = String::from_utf8(vault::protected_files(&large, &large.people[0])["CLAUDE.md"].clone()).unwrap();
    assert!(identity.contains("`ost team` lists them") && !identity.contains("agent1"), "{identity}");
}
