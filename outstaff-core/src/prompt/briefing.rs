//! A round's prompt.

use std::path::Path;

use super::context;
use super::quoting::{listed, phrase, word};
use crate::ids::Branch;
use crate::protocol::Offer;
use crate::round::{Holdings, Home, Site};
use crate::team::{Person, Team};
use crate::text::printable;
use crate::work::{JournalKind, WorkKind};

/// All that a round is told.
#[derive(Clone, Debug)]
pub struct Briefing<'a> {
    /// The team.
    pub team: &'a Team,
    /// Whose round it is.
    pub person: &'a Person,
    /// Their home.
    pub home: &'a Home,
    /// The work.
    pub offer: &'a Offer,
    /// The round's worktree, if it has one.
    pub worktree: Option<WorktreeBrief<'a>>,
    /// Their notes, and their other checkouts.
    pub holdings: &'a Holdings,
    /// Whether the item's session was lost, so that this one starts afresh.
    pub session_lost: bool,
}

/// A worktree as a round finds it.
#[derive(Clone, Debug)]
pub struct WorktreeBrief<'a> {
    /// The repository, and the branch that the work belongs on.
    pub site: Site<'a>,
    /// The repository's default branch.
    pub default_branch: &'a Branch,
    /// The branch that it is on; `None` when it is detached.
    pub branch: Option<&'a Branch>,
    /// Whether an earlier round left it.
    pub reused: bool,
    /// What else must be known about it.
    pub caveat: Option<&'a str>,
    /// The files in it that say how work is done there.
    pub conventions: &'a [String],
}

pub(super) fn path(path: &Path) -> String {
    format!("`{}`", path.display())
}

impl Briefing<'_> {
    /// The prompt.
    pub fn prompt(&self) -> String {
        let Offer { run, kind, subject, title, context, .. } = self.offer;
        let (instructions, history): (Vec<_>, Vec<_>) =
            context.journal.iter().partition(|entry| entry.kind == JournalKind::Instruction);
        let mut asked: Vec<String> = instructions.iter().map(|entry| printable(&entry.text).into_owned()).collect();
        asked.dedup();

        let mut sections = vec![
            ("What is asked".to_owned(), asked),
            (
                "What to respond to".to_owned(),
                context.feedback.iter().map(|it| context::feedback(self.team, it)).collect(),
            ),
        ];
        sections.extend(context::surroundings(self.team, &context.wake));
        sections.extend([
            ("Your notes".to_owned(), self.notes()),
            ("Journal".to_owned(), history.into_iter().map(context::history).collect()),
            ("Where you work".to_owned(), self.places()),
            ("How to finish".to_owned(), self.steps()),
        ]);

        let mut text = format!("# Work item {} ({kind}): {} {}\n", run.item, word(subject), phrase(title));
        for notice in self.notices() {
            text.extend([notice, "\n"]);
        }
        for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            text += &format!("\n## {heading}\n{}\n", lines.join("\n"));
        }
        text
    }

    fn notices(&self) -> impl Iterator<Item = &'static str> {
        let notices = [
            (self.offer.interrupted, "The last run was interrupted. See what it got done before you repeat anything."),
            (self.session_lost, "Your earlier session could not be resumed. The journal below says how far you got."),
            (self.offer.context.wake.trimmed, "Some text was cut short or left out. The `ost` verbs show the rest."),
        ];
        notices.into_iter().filter_map(|(applies, notice)| applies.then_some(notice))
    }

    fn places(&self) -> Vec<String> {
        let item = self.offer.run.item;
        let mut lines = Vec::new();
        if let Some(worktree) = &self.worktree {
            let repo = worktree.site.repo;
            let head = match (worktree.branch, worktree.reused) {
                (Some(branch), _) => format!("on the branch {}", word(branch)),
                (None, false) => format!("detached at the latest {}", word(worktree.default_branch)),
                (None, true) => "detached".to_owned(),
            };
            lines.push(format!(
                "Your worktree of {}, {head}: {}",
                repo.name,
                path(&self.home.worktree(&repo.name, item))
            ));
            lines.extend(worktree.reused.then(|| "An earlier round left it: start with `git status`.".to_owned()));
            lines.extend(worktree.caveat.map(str::to_owned));
            if !worktree.conventions.is_empty() {
                lines.push(format!("Read before you change anything, and follow: {}", listed(worktree.conventions)));
            }
            lines.extend(repo.conventions.as_ref().map(|words| format!("Its conventions: {}", words.trim())));
        }
        lines.extend(self.other_checkouts());
        lines.push(format!("Scratch, removed with the item: {}", path(&self.home.scratch(item))));
        lines
    }

    fn steps(&self) -> Vec<String> {
        if self.offer.kind == WorkKind::Chat {
            return vec!["Answer in your final message.".to_owned()];
        }
        let mut steps = match &self.worktree {
            None => vec!["You change no repository in this round. Give your result with the `ost` verbs.".to_owned()],
            Some(WorktreeBrief { site: Site { branch: Some(branch), .. }, .. }) => vec![
                format!(
                    "Make any change on {}, test it, commit, and `git push`. Open no new pull request.",
                    word(branch)
                ),
                "Answer the feedback with `ost pr comment`, above all where you did not follow it.".to_owned(),
            ],
            Some(WorktreeBrief { default_branch, .. }) => {
                let key = self.offer.ticket.as_ref().map(|key| format!("{key}-")).unwrap_or_default();
                vec![
                    format!(
                        "To change code, work on a branch of your own (`git switch -c <type>/{key}<slug>` unless the \
                         repository says otherwise), never on {}.",
                        word(default_branch)
                    ),
                    "Test, commit, `git push -u origin HEAD`, then `ost pr open --title … --body …`.".to_owned(),
                ]
            }
        };
        let silent = if self.offer.kind.may_end_silent() { ", or `silent` if nothing was needed" } else { "" };
        steps.push(format!(
            "Last, `ost handback done --done … --decisions … --open …`. Say `blocked` instead if you need something \
             from someone{silent}. Your final message is the summary that people read."
        ));
        steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}")).collect()
    }
}
