//! Files as people save them, and files of other types.

use std::collections::BTreeMap;

use outstaff_core::{limits, yaml};
use serde::Deserialize;

use super::{BUILT_IN, EVERY_KEY, problems, sound};

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    let team = sound(EVERY_KEY);
    for variant in [
        format!("\u{feff}{EVERY_KEY}"),
        EVERY_KEY.replace('\n', "\r\n"),
        EVERY_KEY.replace('\n', "\r"),
        EVERY_KEY.replace('\n', " \t\n\n"),
        format!("%YAML 1.1\n---\n{}\n...\n---\n", EVERY_KEY.trim_end()),
        EVERY_KEY.replace("false", "No").replace("true", "'on'").replace("max_failures: 5", "\"max_failures\": \"5\""),
        EVERY_KEY.replace("name: Sam", "name: !!str Sam"),
    ] {
        assert_eq!(sound(&variant), team);
    }
}

#[test]
fn empty_sections_have_their_defaults() {
    let empty = "policies:\n  retry:\n  custom:\npipeline: ~\nschedules:\nmcp_servers: null\nsandbox:\nbudgets: {}\n";
    assert_eq!(sound(&format!("{BUILT_IN}{empty}")), sound(BUILT_IN));
}

#[test]
fn numbers_and_switches_keep_their_spelling_as_text() {
    let source = BUILT_IN.replace("acme, product: Acme Shop", "2048, product: 1.10, description: no");
    let team =
        sound(&source.replace("shop", "007").replace("handle: sam", "handle: on").replace("script.yaml", "1.50"));
    assert_eq!([&team.team.name, team.team.product.as_ref().unwrap()], ["2048", "1.10"]);
    assert_eq!(team.team.description.as_deref(), Some("no"));
    assert_eq!([team.repos[0].name.as_str(), team.people[0].handle.as_str()], ["007", "on"]);
    assert_eq!(team.integrations.runtime.options["file"], "1.50");
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let source = "a: &a {x: a, y: a}\nb: &b {y: b, z: b}\nc: {x: c, <<: [*a, *b]}\nd: *b";
    let read: BTreeMap<String, BTreeMap<String, String>> = yaml::read(source).unwrap();
    assert_eq!(format!("{:?}", read["c"]), r#"{"x": "c", "y": "a", "z": "b"}"#);
    assert_eq!(read["d"], read["b"]);
}

#[test]
fn a_fault_under_an_anchor_is_reported_once() {
    let source = BUILT_IN.replace("- { handle: sam,", "- &sam { handle: sam, pronoun: they,");
    insta::assert_snapshot!(problems(&source.replace("integrations:", "  - { <<: *sam, handle: kim }\nintegrations:")));
}

#[test]
fn what_is_not_yaml_gets_its_cause() {
    let told = [
        "team:\n\tname: acme\n",
        "team:\n  name: acme\n\tproduct: Shop\n",
        "people:\n  - handle: sam\n\t  name: Sam\n",
        "team: { name: acme\nrepos: []\n",
        "version:\u{a0}1\nteam: { name: acme }\n",
        "repos: { *: read }\n",
        "team: &a [*a]\n",
        &format!("{BUILT_IN}---\n{BUILT_IN}"),
        &format!("{BUILT_IN}catalog: {{ path: !secret roles }}"),
        &format!("{BUILT_IN}catalog: {{ <<: roles }}"),
        &format!("{BUILT_IN}pipeline:\n  policies:\n    merge_ready:\n      instruction: {{{{pr}}}}"),
        "Just a sentence.",
        "team: { name: acme, product: \"C:\\Users\\ada\" }",
        "team: { name: acme }\n\u{feff}repos: []",
        "```yaml\nteam: { name: acme }\n```",
        &BUILT_IN.replace("sonnet", "“sonnet”"),
    ];
    insta::assert_snapshot!(told.map(problems).join("\n"));
}

#[test]
fn limits_refuse_at_once() {
    let doubling = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    let deepening = (1..100).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1));
    let told = [
        "#".repeat(limits::YAML_BYTES + 1),
        "[".repeat(100_000),
        "- ".repeat(100_000),
        doubling.fold("a0: &a0 x\n".to_owned(), |all, line| all + &line),
        deepening.fold("a0: &a0 x\n".to_owned(), |all, line| all + &line),
    ];
    insta::assert_snapshot!(told.map(|source| problems(&source)).concat());
}

#[derive(Debug, PartialEq, Deserialize)]
struct Recipe {
    serves: u8,
    steps: Vec<Step>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Say(String),
    Bake { minutes: u32, degrees: u32 },
    Rest,
}

#[test]
fn any_type_can_be_read() {
    let recipe = yaml::read("serves: 2\nsteps: [{say: 1.0}, rest, {bake: {minutes: 5, degrees: 180}}]");
    let steps = vec![Step::Say("1.0".into()), Step::Rest, Step::Bake { minutes: 5, degrees: 180 }];
    assert_eq!(recipe, Ok(Recipe { serves: 2, steps }));

    let faulty = "serves: 300\nsteps:\n  - sya: hello\n  - say: [a]\n  - bake: {minuts: x}\n  - {rest: 1}\n  - say\n";
    let problems: Vec<String> = yaml::read::<Recipe>(faulty).unwrap_err().iter().map(ToString::to_string).collect();
    insta::assert_snapshot!(problems.join("\n"));
}
