//! The verbs as commands. Inside a round they act as its agent, and outside one as a human.

mod conversation;
mod files;

use std::ffi::OsStr;
use std::io::Read;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use outstaff_agent::RoundClient;
use outstaff_core::failure::Failure;
use outstaff_core::verbs::{ALL, Audience, OptionKind, VerbOption, VerbSpec, team_answer};
use outstaff_ports::VerbRunner;
use serde_json::{Map, Value};

use self::files::Files;
use crate::args::Globals;
use crate::git::Checkout;
use crate::output::{Outcome, cannot, write_out};
use crate::project::{TeamSource, current_dir};
use crate::state::StateDir;

/// What the commands that only gather verbs are about.
const GROUPS: &[(&str, &str)] = &[
    ("ticket", "File, read, change, link and comment on tickets"),
    ("ci", "Read the logs of checks"),
    ("doc", "Search, read, write and discuss documents"),
    ("milestone", "Group tickets that have a common goal"),
    ("pr", "Open, read, review and merge pull requests"),
    ("artifact", "Publish and read the files that agents deliver"),
    ("mail", "Send, read and answer mail to agents"),
    ("note", "Keep the lessons that last from round to round"),
    ("repo", "Get a throwaway checkout to build and test in"),
    ("worktree", "Work in a further repository"),
];

/// The options whose text may start with a hyphen, as a Markdown list does.
const PROSE: &[&str] = &[
    "title",
    "subject",
    "body",
    "summary",
    "text",
    "done",
    "decisions",
    "open",
    "on",
    "message",
    "say",
    "question",
    "answer",
    "query",
];

/// Another way to write `ost work`.
const WORK_LIST: &[&str] = &["work", "list"];

pub(crate) struct VerbCall {
    verb: &'static VerbSpec,
    options: Map<String, Value>,
    files: Files,
}

/// The first word of some verbs' commands, if this is one.
pub(crate) fn group_named(word: &OsStr) -> Option<&'static str> {
    ALL.iter().map(|verb| verb.words[0]).find(|group| word == *group)
}

/// Adds the verbs of one group, or else all.
pub(crate) fn add_to(root: Command, group: Option<&str>) -> Command {
    let verbs = ALL.iter().filter(|verb| group.is_none_or(|group| group == verb.words[0]));
    verbs.fold(root, |root, verb| {
        let root = if verb.words == &WORK_LIST[..1] { nest(root, WORK_LIST, verb) } else { root };
        nest(root, verb.words, verb)
    })
}

fn nest(parent: Command, words: &'static [&'static str], verb: &VerbSpec) -> Command {
    let Some((&word, rest)) = words.split_first() else {
        let summary = verb.about.split_once(". ").map_or(verb.about, |(first, _)| first);
        let command = parent
            .subcommand_required(false)
            .arg_required_else_help(false)
            .about(summary.trim_end_matches('.'))
            .long_about(verb.about)
            .args(verb.options.iter().map(argument));
        return Files::add_to(command, verb);
    };
    if parent.find_subcommand(word).is_some() {
        return parent.mut_subcommand(word, |group| nest(group, rest, verb));
    }
    let mut child = Command::new(word).subcommand_required(!rest.is_empty()).arg_required_else_help(!rest.is_empty());
    if let Some(&(_, about)) = GROUPS.iter().find(|(group, _)| *group == word) {
        child = child.about(about);
    }
    parent.subcommand(nest(child, rest, verb))
}

fn argument(option: &VerbOption) -> Arg {
    let mut arg = Arg::new(option.name).help(option.about.trim_end_matches('.')).required(option.required);
    arg = arg.help_heading(None::<&str>);
    if !option.positional {
        arg = arg.long(option.name.replace('_', "-"));
    }
    if option.kind != OptionKind::Switch {
        arg = arg.value_name(option.name.to_uppercase());
    }
    match option.kind {
        OptionKind::Text => arg.allow_hyphen_values(PROSE.contains(&option.name)),
        OptionKind::File => arg.value_parser(value_parser!(PathBuf)),
        OptionKind::Texts => arg.action(ArgAction::Append),
        OptionKind::Number => arg.value_parser(value_parser!(u64)),
        OptionKind::Switch => arg.action(ArgAction::SetTrue),
        OptionKind::OneOf(words) => arg.value_parser(PossibleValuesParser::new(words)),
    }
}

/// The verb that a command line calls, if it calls one.
pub(crate) fn call_in(root: &ArgMatches) -> Option<VerbCall> {
    let (mut words, mut matches) = (Vec::new(), root);
    while let Some((word, inner)) = matches.subcommand() {
        words.push(word);
        matches = inner;
    }
    if words == WORK_LIST {
        words.pop();
    }
    let verb = ALL.iter().find(|verb| verb.words == words)?;
    let value = |VerbOption { name, kind, .. }: &VerbOption| -> Option<Value> {
        Some(match kind {
            OptionKind::File => return None,
            OptionKind::Text | OptionKind::OneOf(_) => matches.get_one::<String>(name)?.as_str().into(),
            OptionKind::Texts => matches.get_many::<String>(name)?.map(String::as_str).collect(),
            OptionKind::Number => (*matches.get_one::<u64>(name)?).into(),
            OptionKind::Switch => matches.get_flag(name).then_some(true)?.into(),
        })
    };
    let options = verb.options.iter().filter_map(|option| Some((option.name.to_owned(), value(option)?)));
    Some(VerbCall { verb, options: options.collect(), files: Files::named_in(matches, verb) })
}

pub(crate) fn this_round() -> Option<RoundClient> {
    let secret = std::env::var(RoundClient::SECRET_VARIABLE).unwrap_or_default();
    std::env::var_os(RoundClient::SOCKET_VARIABLE).map(|socket| RoundClient::new(socket, secret))
}

pub(crate) fn run(globals: &Globals, VerbCall { verb, mut options, files }: VerbCall) -> Result<Outcome, Failure> {
    files.read_into(&mut options)?;
    if verb.name == "pr_open" && this_round().is_none() && !options.contains_key("head") {
        let branch = Checkout { top: current_dir()? }.git(&["branch", "--show-current"]);
        options.extend(branch.ok().map(|branch| ("head".to_owned(), branch.into())));
    }
    let answer = match this_round() {
        Some(_) if globals.acting_as.is_some() => {
            Err(Failure::new("verb.acting_as", "Inside a round, a verb acts as the round's agent. Leave `--as` out."))
        }
        Some(round) => round.verb(verb.name, options.into(), &std::env::current_dir().unwrap_or_default()),
        None if verb.audience == Audience::Round => Err(Failure::new(
            "verb.round_only",
            format!(
                "`ost {}` is for an agent, inside a round. To change a ticket yourself, see `ost ticket`.",
                verb.words.join(" ")
            ),
        )),
        None if verb.name == "chat" && conversation::is_wanted(globals, &options) => {
            return crate::on_this_thread(conversation::hold(globals, options));
        }
        None if verb.name == "team" => Ok(team_answer(&TeamSource::find(globals)?.load()?.team)),
        None => crate::on_this_thread(async {
            StateDir::find(globals)?.office()?.run(verb.name, options.into(), globals.acting_as.clone()).await
        }),
    };
    files.save(answer?).map(Outcome::Answer)
}

/// `ost roster` inside a round, where it is `ost team`.
pub(crate) fn roster_in_round() -> Option<Result<Outcome, Failure>> {
    Some(this_round()?.verb("team", Value::Null, &std::env::current_dir().unwrap_or_default()).map(Outcome::Answer))
}

/// Gives git a token for the repository that it asks about. There is nothing to store or erase.
pub(crate) fn git_credential(operation: &str) -> Result<Outcome, Failure> {
    let request = std::io::read_to_string(std::io::stdin().take(1 << 16));
    let request = request.map_err(cannot("read git's request", "Let git run this command."))?;
    if operation == "get" {
        let outside =
            || Failure::new("verb.round_only", "`ost git-credential` serves git only inside an agent's round.");
        write_out(&this_round().ok_or_else(outside)?.git_credential(&request)?);
    }
    Ok(Outcome::Nothing)
}
