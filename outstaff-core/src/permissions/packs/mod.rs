//! Rule packs: the rules that are plain data, about programs and about files.

mod stock;

use std::collections::HashMap;
use std::sync::LazyLock;

use globset::{Candidate, GlobBuilder, GlobSet};

use super::Profile;
use super::paths::file_name;
use super::rules::{self, Judged, Rule};
use crate::adapter::CommandPack;
use crate::team::{CommandRule, Commands};

/// Rules that belong together.
struct Pack {
    programs: &'static [ProgramRule],
    files: &'static [FileRule],
}

/// Denies some subcommands of some programs.
struct ProgramRule {
    rule: Rule,
    programs: &'static [&'static str],
    /// Each is words with spaces between them; the empty one is every use.
    subcommands: &'static [&'static str],
    /// Arguments that make the command harmless.
    unless: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileUse {
    Read,
    Change,
}

/// Denies one use of the files that match a glob and no exception. `~` is the agent's home.
struct FileRule {
    rule: Rule,
    denies: FileUse,
    globs: &'static [&'static str],
    except: &'static [&'static str],
}

const STOCK: [Pack; 3] = [stock::CORE, stock::GIT, stock::INFRASTRUCTURE];

/// The file rules about one use, compiled so that one search finds every rule whose globs match.
struct FileMatcher {
    globs: GlobSet,
    /// The rule of each glob, as an index into `rules`.
    owners: Vec<usize>,
    rules: Vec<(Rule, GlobSet)>,
}

impl FileMatcher {
    fn new(used: FileUse) -> Self {
        fn compile<'a>(globs: impl IntoIterator<Item = &'a &'a str>) -> GlobSet {
            let glob = |glob| GlobBuilder::new(glob).literal_separator(true).build();
            let globs: Result<Vec<_>, _> = globs.into_iter().copied().map(glob).collect();
            globs.and_then(GlobSet::new).expect("the packs' globs are valid")
        }
        let files = || STOCK.into_iter().flat_map(|pack| pack.files).filter(|file| file.denies == used);
        Self {
            globs: compile(files().flat_map(|file| file.globs)),
            owners: files().enumerate().flat_map(|(at, file)| file.globs.iter().map(move |_| at)).collect(),
            rules: files().map(|file| (file.rule, compile(file.except))).collect(),
        }
    }

    fn broken_by(&self, path: &str) -> Option<Rule> {
        let path = Candidate::new(path);
        let mut matched = self.globs.matches_candidate(&path).into_iter().map(|glob| &self.rules[self.owners[glob]]);
        matched.find(|(_, except)| !except.is_match_candidate(&path)).map(|&(rule, _)| rule)
    }
}

/// Judges a use of `path`. `in_home` is what follows the agent's home in it.
pub(super) fn judge_file(used: FileUse, path: &str, in_home: Option<&str>) -> Judged {
    static READS: LazyLock<FileMatcher> = LazyLock::new(|| FileMatcher::new(FileUse::Read));
    static CHANGES: LazyLock<FileMatcher> = LazyLock::new(|| FileMatcher::new(FileUse::Change));
    let matcher = match used {
        FileUse::Read => &READS,
        FileUse::Change => &CHANGES,
    };
    let from_home = in_home.map(|rest| format!("~/{rest}"));
    matcher.broken_by(from_home.as_deref().unwrap_or(path)).map_or(Ok(()), |rule| rule.deny(path))
}

/// The words that select a use of a program, such as `rollout restart`.
#[derive(Clone, Debug)]
struct Subcommand(String);

impl Subcommand {
    /// Its options may stand anywhere. Which of the program's options take a value is not known, so a word that follows
    /// one is passed over unless it is the word that is wanted.
    fn matches(&self, args: &[&str]) -> bool {
        let given = |option| args.iter().any(|arg| arg.split('=').next() == Some(option) || *arg == option);
        let mut args_left = args.iter();
        self.0.split_whitespace().all(|wanted| {
            if wanted.starts_with('-') {
                return given(wanted);
            }
            let mut may_be_value = false;
            for &arg in args_left.by_ref() {
                if arg == wanted {
                    return true;
                } else if !arg.starts_with(['-', '+']) && !may_be_value {
                    return false;
                }
                may_be_value = arg.starts_with('-') && !arg.contains('=');
            }
            false
        })
    }
}

#[derive(Clone, Debug)]
struct Denied {
    rule: Rule,
    subcommand: Subcommand,
    unless: &'static [&'static str],
    /// The team's own words for why.
    reason: Option<String>,
}

#[derive(Clone, Debug, Default)]
struct Program {
    denied: Vec<Denied>,
    allowed: Vec<Subcommand>,
}

/// The rules about programs, by program: the stock packs', the adapters' and the team's.
#[derive(Clone, Debug)]
pub(super) struct ProgramRules {
    programs: HashMap<String, Program>,
    allow_opens_infrastructure: bool,
}

impl ProgramRules {
    pub(super) fn new(team: &Commands, profile: Profile) -> Self {
        let mut programs: HashMap<String, Program> = HashMap::new();
        let of_team = |rule: &CommandRule| (file_name(&rule.program).to_owned(), Subcommand(rule.subcommand.join(" ")));
        for denied in &team.deny {
            let (program, subcommand) = of_team(denied);
            let denied = Denied { rule: rules::TEAM_DENIED, subcommand, unless: &[], reason: denied.reason.clone() };
            programs.entry(program).or_default().denied.push(denied);
        }
        for (program, subcommand) in team.allow.iter().map(of_team) {
            programs.entry(program).or_default().allowed.push(subcommand);
        }
        let mut rules = Self { programs, allow_opens_infrastructure: profile == Profile::Infra };
        STOCK.iter().flat_map(|pack| pack.programs).for_each(|rule| rules.deny(rule));
        rules
    }

    pub(super) fn add_pack(&mut self, pack: &CommandPack) {
        let CommandPack { programs, subcommands, .. } = *pack;
        self.deny(&ProgramRule { rule: pack.into(), programs, subcommands, unless: &["--help", "--version"] });
    }

    fn deny(&mut self, &ProgramRule { rule, programs, subcommands, unless }: &ProgramRule) {
        let denied = |&words: &&str| Denied { rule, subcommand: Subcommand(words.to_owned()), unless, reason: None };
        for &name in programs {
            self.programs.entry(name.to_owned()).or_default().denied.extend(subcommands.iter().map(denied));
        }
    }

    pub(super) fn judge(&self, name: &str, args: &[&str]) -> Judged {
        let Some(Program { denied, allowed }) = self.programs.get(name) else { return Ok(()) };
        let listed = allowed.iter().any(|subcommand| subcommand.matches(args));
        // What follows `--` belongs to another program, as in `kubectl exec pod -- ls -h`.
        let own_args = || args.iter().take_while(|&&arg| arg != "--");
        for Denied { rule, subcommand, unless, reason } in denied {
            let opened = *rule == rules::INFRASTRUCTURE && listed && self.allow_opens_infrastructure;
            if !opened && subcommand.matches(args) && !own_args().any(|arg| unless.contains(arg)) {
                return rule.deny_with(&format!("{name} {}", subcommand.0), reason.as_deref());
            }
        }
        // Reading and planning stay open, however few of a tool's changes the team lists.
        if listed || allowed.is_empty() || denied.iter().any(|denied| denied.rule == rules::INFRASTRUCTURE) {
            return Ok(());
        }
        let choices: Vec<_> = allowed.iter().map(|subcommand| format!("`{name} {}`", subcommand.0)).collect();
        rules::TEAM_NOT_LISTED.deny_with(&format!("{name} {}", args.join(" ")), Some(&choices.join(", ")))
    }
}
