//! A round's prompt.

use std::path::Path;

use super::context;
use super::holdings::conventions;
use super::quoting::{phrase, word};
use crate::catalog::{Catalog, RoundFacts, Setting};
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
    /// Its catalog.
    pub catalog: &'a Catalog,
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
        sections.extend(self.chat());
        sections.extend(context::surroundings(self.team, &context.wake));
        sections.extend([
            ("Your notes".to_owned(), self.notes()),
            ("Journal".to_owned(), history.into_iter().map(context::history).collect()),
            ("Where you work".to_owned(), self.places()),
            ("How to go about it".to_owned(), self.process().lines().map(str::to_owned).collect()),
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
            lines.push(
                "Your shell may start elsewhere: `cd` to the worktree first. Give file tools absolute paths."
                    .to_owned(),
            );
            lines.extend(worktree.reused.then(|| "An earlier round left it: start with `git status`.".to_owned()));
            lines.extend(worktree.caveat.map(str::to_owned));
            lines.extend(conventions(repo, worktree.conventions));
        }
        lines.extend(self.other_checkouts());
        lines.push(format!("Scratch, removed with the item: {}", path(&self.home.scratch(item))));
        lines
    }

    fn process(&self) -> String {
        let Self { team, person, home, offer, .. } = *self;
        let worktree = self.worktree.as_ref();
        let pr = offer.subject.pr().or(offer.pr().map(|brief| &brief.pr.id));
        let repo = pr.map(|pr| &pr.repo).or(worktree.map(|worktree| &worktree.site.repo.name));
        let facts = RoundFacts {
            ticket: offer.ticket.as_ref().map(word).unwrap_or_default(),
            pr: pr.map(|pr| pr.number.to_string()).unwrap_or_default(),
            repo: repo.map(word).unwrap_or_default(),
            branch: worktree.and_then(|worktree| worktree.site.branch).map(word).unwrap_or_default(),
            default_branch: worktree.map(|worktree| word(worktree.default_branch)).unwrap_or_default(),
            worktree: worktree.is_some(),
        };
        self.catalog.process(Setting { team, person, home }, offer.kind, facts)
    }
}

/// The process that a person gets for a typical round of this kind, with placeholders for its particulars.
pub fn sample_process(catalog: &Catalog, team: &Team, person: &Person, home: &Home, kind: WorkKind) -> String {
    use WorkKind::*;
    let on_open_pr = matches!(kind, ReviewFeedback | Rebase | CiFailed | Merge);
    let on_pr = on_open_pr || matches!(kind, Review | MergedFeedback | MergeChecksFailed);
    let on_ticket = !matches!(kind, Request | Chat | Question | DocFeedback | Reconcile | Scheduled | Mail);
    let worktree = Site::is_for(kind) && Site::usual_repo(team, person).is_some();
    let placeholder = |applies: bool, name: &str| if applies { format!("<{name}>") } else { String::new() };
    let facts = RoundFacts {
        ticket: placeholder(on_ticket && team.integrations.tracker.is_some(), "ticket"),
        pr: placeholder(on_pr, "pr"),
        repo: placeholder(on_pr || worktree, "repo"),
        branch: placeholder(on_open_pr && worktree, "branch"),
        default_branch: placeholder(worktree, "default_branch"),
        worktree,
    };
    catalog.process(Setting { team, person, home }, kind, facts)
}
