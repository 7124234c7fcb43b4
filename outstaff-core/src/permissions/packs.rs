//! Rule packs: the rules that are plain data, about programs and about files.

use std::collections::HashMap;

use globset::{GlobBuilder, GlobSet};

use super::rules::{self, Judged, Rule};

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

const FILES: &[FileRule] = &[
    FileRule {
        rule: rules::ENV_FILE,
        denies: FileUse::Read,
        globs: &["**/.env", "**/.env.*"],
        except: &["**/*.{example,sample,template}"],
    },
    FileRule {
        rule: rules::PRIVATE_KEY,
        denies: FileUse::Read,
        globs: &["**/id_{rsa,dsa,ecdsa,ed25519}", "**/*.key"],
        except: &[],
    },
    FileRule {
        rule: rules::CREDENTIALS_FILE,
        denies: FileUse::Read,
        globs: &["**/.netrc", "**/.git-credentials"],
        except: &[],
    },
    FileRule { rule: rules::PROCESS_ENVIRONMENT, denies: FileUse::Read, globs: &["/proc/**/environ"], except: &[] },
    FileRule {
        rule: rules::RUNTIME_SETTINGS,
        denies: FileUse::Change,
        globs: &["~/.claude/**", "~/.claude.json"],
        except: &[],
    },
    FileRule { rule: rules::GIT_HOOKS, denies: FileUse::Change, globs: &["**/.git/hooks/**"], except: &[] },
    FileRule {
        rule: rules::GIT_REDIRECT,
        denies: FileUse::Change,
        globs: &["**/.git/config", "~/.gitconfig"],
        except: &[],
    },
];

#[derive(Clone, Debug)]
pub(super) struct Packs {
    files: Vec<(Rule, FileUse, GlobSet, GlobSet)>,
    programs: HashMap<&'static str, Rule>,
}

impl Packs {
    pub(super) fn new() -> Self {
        let set = |globs: &[&str]| {
            let globs =
                globs.iter().map(|glob| GlobBuilder::new(glob).literal_separator(true).build().expect("a valid glob"));
            GlobSet::new(globs).expect("valid globs")
        };
        Self {
            files: FILES.iter().map(|file| (file.rule, file.denies, set(file.globs), set(file.except))).collect(),
            programs: ["sudo", "su", "doas"].map(|program| (program, rules::OTHER_USER)).into(),
        }
    }

    pub(super) fn judge_file(&self, used: FileUse, path: &str, in_home: Option<&str>) -> Judged {
        let seen = in_home.map_or_else(|| path.to_owned(), |rest| format!("~/{rest}"));
        let broken = self
            .files
            .iter()
            .find(|(_, denies, globs, except)| *denies == used && globs.is_match(&seen) && !except.is_match(&seen));
        broken.map_or(Ok(()), |(rule, ..)| Err(rule.denial(path, rule.advice())))
    }

    pub(super) fn judge_program(&self, program: &str) -> Judged {
        self.programs.get(program).map_or(Ok(()), |rule| rule.deny(program))
    }
}
