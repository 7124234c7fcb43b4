//! What the README and the manual show works: their team files, commands, Rust and links.

use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use outstaff_adapters::stock_registry;
use outstaff_core::team;
use regex::Regex;
use serde_json::{Value, json};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        std::fs::read_dir(root().join("docs")).unwrap().map(|entry| Path::new("docs").join(entry.unwrap().file_name()));
    let paths = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.chain(["README.md".into(), "CHANGELOG.md".into()]).map(|path| (path.clone(), read(path))).collect()
}

/// Each block of code in a language, with its page.
fn blocks(language: &str) -> Vec<(String, String)> {
    let fenced = Regex::new(&format!("(?ms)^ *```{language}\n(.*?)^ *```$")).unwrap();
    let of_page = |(path, text): (PathBuf, String)| {
        Vec::from_iter(fenced.captures_iter(&text).map(|found| (path.display().to_string(), found[1].to_owned())))
    };
    let blocks: Vec<_> = pages().into_iter().flat_map(of_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

fn prose(page: &str) -> String {
    Regex::new("(?ms)^ *```.*?^ *```$").unwrap().replace_all(page, "").into_owned()
}

/// A whole team file around some of its keys.
fn completed(mut keys: Value) -> Value {
    let mut team = json!({
        "team": { "name": "acme" },
        "repos": [{ "name": "shop", "url": "." }],
        "people": [{ "handle": "sam", "name": "Sam", "role": "developer", "model": "sonnet" }],
        "integrations": { "vcs": "local", "tracker": "local", "runtime": "claude" },
    });
    if let Some(runtime) = keys.as_object_mut().unwrap().remove("runtime") {
        keys["integrations"]["runtime"] = runtime;
    }
    if keys["integrations"]["vcs"]["adapter"].as_str().is_some_and(|adapter| adapter != "local") {
        team["repos"][0]["url"] = "git.example.org/acme/shop".into();
    }
    for (key, value) in keys.as_object().unwrap() {
        match value.as_object().filter(|_| key == "integrations") {
            Some(chosen) => team[key].as_object_mut().unwrap().extend(chosen.clone()),
            None => team[key] = value.clone(),
        }
    }
    team
}

#[test]
fn every_team_file_is_valid_and_fits_the_schema() {
    let (registry, schema) =
        (stock_registry(None), jsonschema::validator_for(&crate::site().ost(&["schema"])).unwrap());
    let mut faults = Vec::new();
    // The core's tests run the scenarios.
    for (page, block) in blocks("yaml").into_iter().filter(|(_, block)| !block.starts_with("world:")) {
        if block.starts_with("rounds:") {
            let site = crate::site();
            site.team(json!({}), json!([]));
            site.write("shop/.outstaff/script.yaml", &block);
            assert!(site.up().interrupt().success(), "{page}");
            continue;
        }
        let is_a_choice = block.lines().all(|line| line.starts_with("runtime:"));
        for keys in if is_a_choice { block.lines().collect() } else { vec![block.as_str()] } {
            let file = completed(serde_yaml::from_str(keys).unwrap());
            let problems = team::check(&file.to_string(), registry.descriptors()).problems.into_iter();
            let errors = problems.filter(|it| it.severity == team::Severity::Error).map(|it| it.message);
            let misfits = schema.iter_errors(&file).map(|error| error.to_string());
            faults.extend(errors.chain(misfits).map(|fault| format!("{page}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_command_is_one_that_ost_takes() {
    let mut ost = outstaff_cli::command();
    let (mut faults, mut count) = (Vec::new(), 0);
    let mut attempt = |page: &str, line: &str, harmless: &[ErrorKind]| {
        let words = shlex::split(line).unwrap_or_else(|| panic!("{page}: {line}"));
        let ends = |word: &String| matches!(word.as_str(), "&&" | "|" | ">" | "&");
        for command in words.split(ends) {
            let Some(at) = command.iter().position(|word| word == "ost") else { continue };
            let arguments = command[at + 1..].iter().skip_while(|word| *word == "--");
            count += 1;
            let refused = ost.try_get_matches_from_mut([&command[at]].into_iter().chain(arguments)).err();
            let refused =
                refused.filter(|error| error.kind() != ErrorKind::DisplayHelp && !harmless.contains(&error.kind()));
            faults.extend(refused.map(|error| format!("{page}: {line}: {}", error.kind())));
        }
    };
    let substituted = Regex::new(r"\$\((ost [^)]*)\)").unwrap();
    for (page, block) in blocks("sh") {
        block.replace("\\\n", "").lines().for_each(|line| attempt(&page, line, &[]));
        substituted.captures_iter(&block).for_each(|found| attempt(&page, &found[1], &[]));
    }
    // A sentence names a command without all that it needs, and with placeholders for values.
    let unfinished = [
        ErrorKind::MissingRequiredArgument,
        ErrorKind::MissingSubcommand,
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand,
        ErrorKind::InvalidValue,
        ErrorKind::ValueValidation,
    ];
    let (named, optional) = (Regex::new("`(ost [^`<]*)`").unwrap(), Regex::new(r"[\[\]]|…|\\\|\S*").unwrap());
    for (page, text) in pages() {
        for found in named.captures_iter(&prose(&text)) {
            attempt(&page.display().to_string(), &optional.replace_all(&found[1], ""), &unfinished);
        }
    }
    assert!(faults.is_empty() && count > 200, "of {count}:\n{}", faults.join("\n"));
}

#[test]
fn all_rust_is_from_code_that_is_built() {
    let unindented = |code: &str| code.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let sources = [
        "outstaff-cli/examples/embed/main.rs",
        "outstaff-cli/examples/custom-ost/main.rs",
        "outstaff-cli/examples/custom-ost/logbook.rs",
        "outstaff-cli/examples/custom-ost/urgent_to_pm.rs",
        "outstaff-cli/tests/ost/embedding.rs",
        "outstaff-core/src/policies/mod.rs",
        "outstaff-core/src/verbs/vocabulary.rs",
    ];
    let sources = unindented(&sources.map(read).concat());
    for (page, block) in blocks("rust") {
        for passage in block.split("// …\n") {
            assert!(sources.contains(unindented(passage).trim()), "{page} has code that is nowhere else:\n{passage}");
        }
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let (link, mut broken) = (Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap(), Vec::new());
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
    };
    for (page, text) in pages() {
        for found in link.captures_iter(&prose(&text)) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading =
                |wanted: &str| read(&target).lines().any(|it| it.starts_with('#') && anchor(it) == wanted);
            if !root().join(&target).exists() || found.get(2).is_some_and(|wanted| !has_heading(wanted.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
        if page.starts_with("docs") && !read("README.md").contains(&format!("]({}) |", page.display())) {
            broken.push(format!("README.md does not list {}", page.display()));
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}
