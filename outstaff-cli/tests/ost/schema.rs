//! What an editor and a shell are given.

use outstaff_adapters::stock_registry;
use outstaff_core::team;
use outstaff_fixtures::site::Ran;
use serde_json::{Value, json};

use crate::site;

/// The pointer to each value in a document.
fn places(value: &Value, at: String) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), value)).collect(),
        _ => Vec::new(),
    };
    let below = inner.into_iter().flat_map(|(step, value)| places(value, format!("{at}/{step}")));
    below.chain([at.clone()]).collect()
}

#[test]
fn the_schema_and_the_parser_agree_on_every_key_and_on_slips_at_each() {
    let (schema, registry) = (jsonschema::validator_for(&site().ost(&["schema"])).unwrap(), stock_registry(None));
    // That file is for adapters that the core's tests make up.
    let every_key = include_str!("../../../fixtures/teams/every-key.yaml").replace("max_turns", "command");
    let mut sound: Value = serde_yaml::from_str(&every_key).unwrap();
    sound["integrations"]["vcs"] = json!({ "adapter": "gitea", "url": "https://example.com" });
    sound["integrations"]["runtime"] = json!({ "adapter": "claude" });
    let faults_of_form = |file: &Value| {
        let problems = team::check(&file.to_string(), registry.descriptors()).problems.into_iter();
        Vec::from_iter(problems.filter(|it| it.code.starts_with("schema.") || it.code.starts_with("integrations.")))
    };
    assert_eq!(faults_of_form(&sound), []);
    assert_eq!(Vec::from_iter(schema.iter_errors(&sound).map(|error| error.to_string())), [""; 0]);

    let mut disagreements = Vec::new();
    for place in places(&sound, String::new()) {
        let Value::Object(map) = sound.pointer(&place).unwrap() else { continue };
        let without = map.keys().map(|key| (key.as_str(), None));
        let misshapen = map.keys().map(|key| (key.as_str(), Some(json!([[[]]]))));
        for (key, value) in without.chain(misshapen).chain([("no_such_key", Some(json!([[[]]])))]) {
            let mut file = sound.clone();
            let map = file.pointer_mut(&place).unwrap().as_object_mut().unwrap();
            map.remove(key);
            map.extend(value.clone().map(|value| (key.to_owned(), value)));
            let faults = faults_of_form(&file);
            // The parser goes on to rules that no schema states, such as that an act must change something.
            let is_a_rule =
                |message: &str| message.contains("changes nothing") || value.is_none() && !message.contains(key);
            if schema.is_valid(&file) != faults.is_empty() && !faults.first().is_some_and(|it| is_a_rule(&it.message)) {
                disagreements.push(format!("{place}/{key} as {value:?}: {faults:?}"));
            }
        }
    }
    assert_eq!(disagreements, [""; 0]);
}

#[test]
fn the_first_team_file_fits_the_schema() {
    let site = site();
    site.ost(&["init"]);
    let printed = serde_json::from_str(&site.run(&["schema"]).succeeded()).unwrap();
    jsonschema::validate(&printed, &serde_yaml::from_str(&site.read("shop/.outstaff/team.yaml")).unwrap()).unwrap();
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_verbs_and_options() {
    let site = site();
    site.write("ost.bash", site.run(&["completions", "bash"]).succeeded());
    let completed = |words: &str| {
        let script = r#"source ../ost.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _ost ost "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[*]}""#;
        Ran::of(site.command("bash").args(["-c", script, "bash"]).args(words.split(' '))).succeeded()
    };
    assert_eq!(completed("ost vali"), "validate");
    assert_eq!(completed("ost ticket cr"), "create");
    assert_eq!(completed("ost ticket create --assi"), "--assignee");
    for shell in ["zsh", "fish"] {
        assert!(site.run(&["completions", shell]).succeeded().contains("request-changes"), "{shell}");
    }
}
