//! What a faulty file is told.

use std::sync::LazyLock;

use outstaff_core::yaml::{self, Style};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use regex::Regex;

use super::{BUILT_IN, EVERY_KEY, check, problems, sound};

macro_rules! faulty {
    ($($name:ident)+) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!("../../../../fixtures/teams/faulty/", stringify!($name), ".yaml"));
            assert_eq!(check(source).team, None);
            insta::assert_snapshot!(problems(source));
        }
    )+};
}

faulty!(form people repos integrations policies settings);

#[test]
fn an_empty_file_is_told_what_it_needs() {
    insta::assert_snapshot!(problems("# Nothing yet.\n"));
}

#[test]
fn a_warning_leaves_the_team_usable() {
    let checked = check(&BUILT_IN.replace("developer", "pm"));
    assert!(checked.team.is_some());
    insta::assert_json_snapshot!(checked.problems);
}

#[test]
fn a_policy_or_a_change_that_can_have_no_effect_is_warned_of() {
    let idle = "
policies: { custom: [{ id: own, on: [ticket.moved, ticket.edited], then: { drop: {} }, reason: Why. }] }
pipeline: { policies: { urgent_to_pm: { enabled: false } } }";
    let checked = check(&format!("{BUILT_IN}{idle}"));
    assert!(checked.team.is_some(), "{:?}", checked.problems);
    let codes = Vec::from_iter(checked.problems.iter().map(|problem| problem.code.to_string()));
    assert_eq!(codes, ["policies.never_judged", "pipeline.unknown_policy"]);
}

#[test]
fn problems_are_shown_as_a_compiler_shows_them() {
    let source = BUILT_IN
        .replace("Acme Shop", "Ωμέγα 商店, nmae: x")
        .replace("developer", "pm")
        .replace("version: 1", "\u{feff}version: \"\\e[2J\\n\" # \u{202e}")
        .replace('\n', "\r\n");
    let problems = check(&source).problems;
    insta::assert_snapshot!(yaml::render(&problems, ".outstaff/team.yaml", &source, Style::Plain));
    assert!(yaml::render(&problems, "team.yaml", &source, Style::Coloured).contains('\u{1b}'));

    let raw = "team: \u{1b}[2J";
    assert!(!yaml::render(&check(raw).problems, "\u{1b}", raw, Style::Plain).contains('\u{1b}'));
}

fn crowd(person: impl Fn(usize) -> String) -> String {
    BUILT_IN.replace("people:\n", &(0..1000).map(person).fold("people:\n".to_owned(), |all, one| all + &one))
}

#[test]
fn a_thousand_people_are_a_team() {
    let team = sound(&crowd(|n| {
        format!("  - {{ handle: p{n}, name: P {n}, role: developer, model: sonnet, repos: {{ shop: write }} }}\n")
    }));
    assert_eq!(team.people.len(), 1001);
}

#[test]
fn endless_problems_are_cut_short() {
    let problems = check(&crowd(|n| format!("  - {{ handle: p{n}, name: P, role: developer }}\n"))).problems;
    assert_eq!((problems.len(), problems[500].code), (501, "file.too_many_problems"));
}

const DAMAGE: &[&str] =
    &["", "[]", "{}", "[[x]]", "{a: b}", "~", "-1", "é", "*a", "&a", "<<", "name", "not", "\t", "\"", "\n"];

static WORD_OR_MAP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[a-z_.0-9]+|\{[^{}]*\}").unwrap());

proptest! {
    #![proptest_config(super::seeded())]

    /// Whatever words are replaced, there is a team that survives JSON, or else an error that can be shown.
    #[test]
    fn damage_is_always_reported(
        edits in prop::collection::vec((any::<Index>(), select(DAMAGE)), 1..5),
    ) {
        let mut source = EVERY_KEY.to_owned();
        for (index, replacement) in edits {
            let words: Vec<_> = WORD_OR_MAP.find_iter(&source).map(|word| word.range()).collect();
            source.replace_range(index.get(&words).clone(), replacement);
        }
        let checked = check(&source);
        let has_error = checked.problems.iter().any(|problem| problem.severity == yaml::Severity::Error);
        prop_assert_eq!(checked.team.is_none(), has_error);
        let shown = yaml::render(&checked.problems, "team.yaml", &source, Style::Plain);
        prop_assert_eq!(shown.is_empty(), checked.problems.is_empty());
        if let Some(team) = checked.team {
            prop_assert_eq!(serde_json::from_str(&serde_json::to_string(&team).unwrap()).ok(), Some(team));
        }
    }
}
