//! Every rule's name, and what an agent is told when it runs into it.

use super::Verdict;
use super::paths::RUN_TIME;
use crate::adapter::CommandPack;
use crate::text::{first_line, printable};

/// A reason to refuse a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    name: &'static str,
    advice: &'static str,
}

/// A rule, and what broke it.
#[derive(Debug)]
pub(super) struct Denial {
    rule: &'static str,
    reason: String,
}

pub(super) type Judged<T = ()> = Result<T, Denial>;

impl From<&CommandPack> for Rule {
    fn from(pack: &CommandPack) -> Self {
        Self { name: pack.rule, advice: pack.advice }
    }
}

impl Rule {
    /// Refuses `subject`: the path, command or name at fault.
    pub(super) fn deny<T>(self, subject: &str) -> Judged<T> {
        self.deny_with(subject, None)
    }

    /// Refuses `subject`, with a note after the rule's advice.
    pub(super) fn deny_with<T>(self, subject: &str, note: Option<&str>) -> Judged<T> {
        let subject = first_line(subject, 200).replace(RUN_TIME, "…");
        let mut reason = format!("`{}`: {}", printable(&subject), self.advice);
        reason.extend(note.into_iter().flat_map(|note| [" ", note]));
        Err(Denial { rule: self.name, reason })
    }
}

impl From<Denial> for Verdict {
    fn from(Denial { rule, reason }: Denial) -> Self {
        Self::Deny { rule, reason }
    }
}

macro_rules! rules {
    ($($constant:ident = $name:literal, $advice:literal;)+) => {
        $(pub(super) const $constant: Rule = Rule { name: $name, advice: $advice };)+
    };
}

rules! {
    SYNTAX = "shell.syntax",
        "the line does not parse. Fix its quoting, or write it to a script in your scratch directory and run that.";
    TOO_COMPLEX = "shell.too_complex",
        "the line is too long or too deeply nested to be judged. Split it, or write it to a script in your scratch directory and run that.";
    FAILED = "policy.failed",
        "this could not be judged. Try it in a simpler form.";

    SECRETS_DIRECTORY = "secrets.directory",
        "the secrets directory is not for agents. Use git and the `ost` verbs, which get their own credentials.";
    ENV_FILE = "secrets.env_file",
        "this file holds secrets. Read its example or template, such as `.env.example`, or ask a human.";
    PRIVATE_KEY = "secrets.private_key",
        "private keys may not be read. Use the public key or the certificate, or ask a human.";
    CREDENTIALS_FILE = "secrets.credentials_file",
        "this file holds passwords. Use git and the `ost` verbs, which get their own credentials.";
    PROCESS_ENVIRONMENT = "secrets.process_environment",
        "a process's environment may hold secrets. Print the one variable of yours that you need, as in `echo $PATH`.";
    PRINT_ENVIRONMENT = "env.print",
        "the environment may hold secrets. Print the one variable that you need, as in `echo $PATH`.";
    PRINT_CREDENTIAL = "env.credential",
        "this prints a credential. Pass the variable to the program that needs it, or test it with `[ -n \"$NAME\" ]`.";
    OTHER_USER = "user.switch",
        "you may not become another user. Do it as yourself, or ask a human for what needs more rights.";

    PUSH_DEFAULT_BRANCH = "git.push_default_branch",
        "a default branch changes only by pull request. Push a branch of your own, then run `ost pr open`.";
    PUSH_URL = "git.push_url",
        "pushes go to the team's code host. Use `git push origin HEAD`.";
    PUSH_ALL = "git.push_all",
        "this pushes every branch, the default one too. Push yours alone: `git push origin HEAD`.";
    PUSH_NO_VERIFY = "git.push_no_verify",
        "the pre-push hook must run. Push without this option, and fix what the hook reports.";
    PUSH_FORCE = "git.push_force",
        "a forced push can erase a teammate's commits. Use `--force-with-lease` in its place.";
    PUSH_READ_ONLY = "git.push_read_only",
        "this round pushes nothing. Say what should change in a comment or a ticket.";
    GIT_REDIRECT = "git.redirect",
        "git's remotes, URL rewrites, credential helper and hooks path stay as they are. Use `origin` as it is set up.";
    VAULT_CHECKOUT = "git.vault_checkout",
        "this is your vault, which is merged and pushed for you. Only edit its files and commit. For a repository, `cd` to your worktree first.";

    RUNTIME_SETTINGS = "files.runtime_settings",
        "the runtime's settings are not yours to change. Ask a human to change the team file.";
    GIT_HOOKS = "files.git_hooks",
        "git hooks are not yours to change. Fix what the hook reports, or ask a human.";
    RENDERED = "files.rendered",
        "your working files come from the team file and the catalog. Write in your worktree or scratch directory, and keep lessons with `ost note add`.";
    MEMORY = "files.memory",
        "notes are not edited as files. Use `ost note add`, `update` or `remove`.";
    BASE_CLONE = "files.base_clone",
        "this clone follows the default branch and is only for reading. Work in your worktree, or clone it into your scratch directory.";
    READ_ONLY = "files.read_only",
        "this round may change only its scratch directory. To build or test, make a copy there with `ost repo checkout`.";
    NO_GRANT = "files.no_write_grant",
        "you have no write grant on this repository. File a ticket for someone who has.";
    DOCUMENTS_ONLY = "files.documents_only",
        "your role changes only documents and images. File a ticket for a developer, or use your scratch directory.";
    OUTSIDE = "files.outside",
        "this is outside what you may change. Use your worktree, your scratch directory or `$TMPDIR`.";

    INFRASTRUCTURE = "infra.change",
        "this changes infrastructure. Read or plan instead and open a pull request; `policies.commands.allow` can open it to the infra profile.";
    TEAM_DENIED = "team.denied",
        "the team denies this in `policies.commands.deny`. Find another way, or ask a human.";
    TEAM_NOT_LISTED = "team.not_listed",
        "`policies.commands.allow` narrows this program. Ask a human, or use one of:";

    SERVER_NOT_GRANTED = "mcp.not_granted",
        "this server is not among your `mcp_servers`. Ask a teammate who has it, or a human.";
    SERVER_TOOL = "mcp.denied",
        "the team does not let agents call this tool. Find another way, or ask a human.";
    SERVER_IN_CHAT = "mcp.chat",
        "a chat session may call only tools that change nothing. File the work with `ost ticket create` or `ost work queue`.";

    CHAT_VERB = "verbs.chat",
        "a chat session may not run this verb. File the work with `ost ticket create` or `ost work queue`.";
}
