use std::path::Path;

use outstaff_core::catalog::{Catalog, FileProblems, stock_files, unknown_commands};
use outstaff_core::permissions::Profile;
use outstaff_core::team::StockRole;
use outstaff_core::work::WorkKind;
use outstaff_core::{prompt, verbs};
use serde_json::json;

use super::{WITH_SKILLS, home, listed, team};

/// The files below a folder of the crate's source, by their paths from it.
#[allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the test reads the crate's own source")]
fn source(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder);
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let read =
        |path: &Path| (path.strip_prefix(&root).unwrap().display().to_string(), std::fs::read_to_string(path).unwrap());
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| read(entry.path())).collect()
}

#[test]
fn every_file_is_embedded_and_names_only_what_exists() {
    assert_eq!(stock_files(), source("catalog/stock").into_iter().collect());
    assert_eq!(listed(&Catalog::default().check_whole()), "");
}

#[test]
fn prompts_and_policies_name_only_verbs_and_options_that_exist() {
    let sources = [source("prompt"), source("policies"), source("round")].concat();
    let continued = regex::Regex::new(r"\\\n *|(?m)^ *//.*").unwrap();
    let texts: Vec<_> = sources.iter().map(|(path, code)| (path, continued.replace_all(code, ""))).collect();
    assert!(texts.iter().any(|(_, text)| text.contains("`ost pr merge")));
    let problems: FileProblems = texts.iter().map(|(path, text)| ((*path).clone(), unknown_commands(text))).collect();
    assert_eq!(listed(&problems), "");
}

#[test]
fn what_each_role_gets() {
    for role in StockRole::ALL {
        let (catalog, team) = (Catalog::default(), team(role.as_str(), &Catalog::default()));
        let sam = &team.people[0];
        let mut text = format!("{}\n\n{}\n", team.profile(sam), prompt::identity(&team, sam, &home(), WITH_SKILLS));
        for (path, file) in catalog.working_files(&team, sam, &home(), WITH_SKILLS).unwrap() {
            text += &format!("==> {path}\n{}", if path.ends_with("SKILL.md") { &file } else { "" });
        }
        insta::assert_snapshot!(role.as_str(), text);
    }
}

#[test]
fn the_process_for_each_kind_of_round() {
    let catalog = Catalog::default();
    let process = |role: &str, kind: WorkKind| {
        let team = team(role, &catalog);
        format!(
            "# {kind}, for a {role}\n{}\n\n",
            prompt::sample_process(&catalog, &team, &team.people[0], &home(), kind)
        )
    };
    let all: String = WorkKind::ALL.iter().map(|&kind| process("developer", kind)).collect();
    assert!(!all.contains("cannot be read"), "{all}");
    insta::assert_snapshot!(all + &process("pm", WorkKind::Assigned));
}

#[test]
fn a_chat_session_is_told_only_of_verbs_that_it_has() {
    let (catalog, team) = (Catalog::default(), team("developer", &Catalog::default()));
    let process = prompt::sample_process(&catalog, &team, &team.people[0], &home(), WorkKind::Chat);
    let named: Vec<_> = verbs::ALL.iter().filter(|verb| process.contains(&verb.command())).collect();
    assert!(!named.is_empty() && named.iter().all(|verb| Profile::Chat.allows_verb(verb.name)), "{named:?}");
}

#[test]
fn the_fixed_part_of_a_developers_prompt_is_under_4000_tokens() {
    let (catalog, team) = (Catalog::default(), team("developer", &Catalog::default()));
    let sam = &team.people[0];
    let identity = prompt::identity(&team, sam, &home(), WITH_SKILLS).len();
    let skill =
        catalog.working_files(&team, sam, &home(), WITH_SKILLS).unwrap()[".claude/skills/developer/SKILL.md"].len();
    let definition = |verb: &verbs::VerbSpec| json!({ "name": format!("mcp__ost__{}", verb.name), "description": verb.about, "input_schema": verb.schema() });
    let tools = verbs::ALL.iter().filter(|verb| verb.is_tool(&team, sam, team.profile(sam)));
    let tools: usize = tools.map(|verb| definition(verb).to_string().len()).sum();
    // GPT-2's tokenizer gets 3.9 characters of this prose into a token, and 4.1 of this JSON.
    let tokens = |characters: usize| characters * 2 / 7;
    for (part, characters) in [("identity", identity), ("skill", skill), ("tools", tools)] {
        println!("{part}: {characters} characters, at most about {} tokens", tokens(characters));
    }
    assert!(tokens(identity + skill + tools) < 4000);
}
