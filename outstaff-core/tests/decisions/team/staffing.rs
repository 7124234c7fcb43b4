//! Hiring and firing leave the rest of a team file as it was written.

use outstaff_core::team::staffing::{Recruit, fire, hire};
use outstaff_core::team::{Team, TeamFile};
use outstaff_core::yaml;

const BEFORE: &str = "\u{feff}# Ünïcode\nteam: { name: acme, product: people }\nrepos: [{ name: shop, url: . }]\n";
const AFTER: &str = "\n# Systems\nintegrations: { vcs: local, runtime: script }";

fn team(source: &str) -> Team {
    yaml::read::<TeamFile>(source).unwrap_or_else(|problems| panic!("{source}\n{problems:?}")).into()
}

fn kim(role: &str, name: Option<&str>) -> Recruit {
    Recruit { handle: "kim".into(), role: role.into(), name: name.map(Into::into), model: None }
}

#[test]
fn a_person_is_written_as_the_others_are_and_goes_without_a_trace() {
    let sam = "{ handle: sam, name: Сэм, role: developer, model: opus }";
    let block = "handle: sam # Ours\n  name: Sam\n  role: developer\n  model: opus\n  charter: |\n    - Be brief.\n\n    # Always\n";
    let lists = [
        format!("people:\n- {block}"),
        "people: # Agents\n  # The first\n  -\n    handle: sam\n    name: 'Sam'\n    role: developer\n    model: opus\n    # pronouns: he\n  # - more\n".to_owned(),
        format!("people:\n    - {sam} # Ours\n"),
        format!("people: [{sam}] # All\n"),
        format!("people: [\n  {sam}, # Ours\n]\n"),
        "people: []\n".to_owned(),
        "people:\n".to_owned(),
    ];
    let mut shown = String::new();
    for list in lists {
        for newline in ["\n", "\r\n"] {
            let source = format!("{BEFORE}{list}{AFTER}").replace('\n', newline);
            let hired = hire(&source, &team(&source), &kim("developer", None)).unwrap_or_else(|_| panic!("{source}"));
            assert_eq!(fire(&hired, &team(&hired), &"kim".into()).unwrap(), source);
            let alone = fire(&hired, &team(&hired), &"sam".into()).unwrap();
            assert!(team(&alone).people.len() == 1 && alone.contains("# Systems"), "{alone}");
            shown.extend(
                hired.strip_prefix(BEFORE).and_then(|it| it.strip_suffix(AFTER)).map(|list| format!("{list}---\n")),
            );
        }
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn any_name_stays_text_and_json_stays_json() {
    let json = r#"{ "team": { "name": "acme" }, "repos": [], "integrations": { "vcs": "local", "runtime": "script" }, "people": [] }"#;
    for source in [json, &format!("{BEFORE}{AFTER}\npeople:")] {
        for name in ["Kim, \"the\" #1: {x}\nmodel: y", "null", "- a", " 12 "] {
            let hired = hire(source, &team(source), &kim("reviewer", Some(name))).unwrap();
            assert_eq!(team(&hired).people[0].name, name);
            assert_eq!(serde_json::from_str::<serde_json::Value>(&hired).is_ok(), source == json);
        }
    }
}

#[test]
fn a_person_whom_another_is_copied_from_is_left_to_a_human() {
    let people =
        "people:\n- &sam { handle: sam, name: Sam, role: developer, model: opus }\n- { <<: *sam, handle: kim }";
    let source = format!("{BEFORE}{people}{AFTER}");
    assert_eq!(fire(&source, &team(&source), &"sam".into()).unwrap_err().code, "team.not_editable");
    assert_eq!(team(&fire(&source, &team(&source), &"kim".into()).unwrap()).people.len(), 1);
}
