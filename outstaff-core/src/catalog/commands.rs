//! Finds the `ost` commands that a text names, and holds them to the verbs.

use std::sync::LazyLock;

use regex::Regex;

use crate::verbs::{ALL, VerbSpec};
use crate::yaml::{MOST_PROBLEMS, Problem, quoted, suggest};

/// The options of every command.
const GLOBAL: [&str; 2] = ["--help", "--json"];

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A command in backticks, at the start of a line, or after another command; and one of its words.
static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)(?:`|^[ \t]*(?:\$ )?|&& |; )ost ((?:"[^"`\n]*"|[^`\n&;])+)"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"]*"|'[^']*'|\{[{%][^{]*?[%}]\}|[^ =\[\]{]+"#));

/// An error for each verb or option that the text names and agents do not have.
pub fn unknown_commands(text: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    for command in COMMAND.captures_iter(text).filter_map(|found| found.get(1)) {
        let words: Vec<_> = WORD.find_iter(command.as_str()).take_while(|word| word.as_str() != "|").collect();
        let mut report = |word: &regex::Match<'_>, code, message: &dyn Fn() -> String| {
            let start = command.start() + word.start();
            if problems.len() < MOST_PROBLEMS {
                problems.push(Problem::error_at(text, start..start + word.len(), code, &message()));
            }
        };
        let mut verbs: Vec<&VerbSpec> = ALL.iter().collect();
        let names = words.iter().take_while(|word| word.as_str().starts_with(|c: char| c.is_ascii_lowercase()));
        let mut depth = 0;
        for word in names {
            let choices = || verbs.iter().filter_map(|verb| verb.words.get(depth).copied());
            if choices().any(|choice| choice == word.as_str()) {
                verbs.retain(|verb| verb.words.get(depth) == Some(&word.as_str()));
                depth += 1;
                continue;
            }
            if verbs.iter().all(|verb| verb.words.len() > depth) {
                let typed = quoted(format!("ost {}", &command.as_str()[..word.end()]));
                let advice = || suggest(word.as_str(), choices().collect::<std::collections::BTreeSet<_>>());
                report(word, "catalog.unknown_verb", &|| format!("agents have no verb {typed}; {}", advice()));
            }
            break;
        }
        let Some(verb) = verbs.iter().find(|verb| verb.words.len() == depth) else { continue };
        let named = verb.options.iter().filter(|option| !option.positional);
        let known: Vec<_> = named.map(|option| format!("--{}", option.name.replace('_', "-"))).collect();
        for word in words.iter().filter(|word| word.len() > 2 && word.as_str().starts_with("--")) {
            let option = word.as_str();
            if !GLOBAL.contains(&option) && !known.iter().any(|known| known == option) {
                let advice = || suggest(option, known.iter().map(String::as_str));
                let message = || format!("`{}` has no option {}; {}", verb.command(), quoted(option), advice());
                report(word, "catalog.unknown_option", &message);
            }
        }
    }
    problems
}
