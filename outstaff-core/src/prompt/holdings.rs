//! An agent's notes and checkouts in words, the same in a prompt and in a verb's answer.

use super::Briefing;
use super::briefing::path;
use super::quoting::{block, listed, phrase, word};
use crate::ids::RepoName;
use crate::notes::{IgnoredVersion, NOTES_LIMIT, Note, Recollection};
use crate::round::{CloneState, FailedSetup, Site};
use crate::team::Repo;

pub(crate) fn note_lines(notes: &[Note], ignored: Option<&IgnoredVersion>) -> Vec<String> {
    let ignored = ignored.map(|IgnoredVersion { page, version, by }| {
        format!(
            "Version {version} of your notes (document {}) is by {}, who is not trusted, and is not used. Your next \
             change replaces it.",
            word(page),
            word(by)
        )
    });
    notes.iter().map(|note| block(&format!("[{}] {}", note.id(), note.text()))).chain(ignored).collect()
}

pub(crate) fn failed_setup(FailedSetup { repo, command, output }: &FailedSetup) -> String {
    let failed = format!(
        "The setup of {repo}, {}, failed. Mend that if you need it, or say that you are blocked.",
        phrase(command)
    );
    if output.trim().is_empty() { failed } else { format!("{failed}\n{}", block(output)) }
}

/// How work is done in a repository, given the files in it that say so.
pub(crate) fn conventions(repo: &Repo, files: &[String]) -> Vec<String> {
    let read = (!files.is_empty()).then(|| format!("Read before you change anything, and follow: {}", listed(files)));
    read.into_iter()
        .chain(repo.conventions.as_ref().map(|words| format!("Its conventions: {}", words.trim())))
        .collect()
}

impl Briefing<'_> {
    pub(super) fn notes(&self) -> Vec<String> {
        let Some(Recollection { notes, ignored }) = &self.holdings.notes else {
            return vec!["They could not be read for this round.".to_owned()];
        };
        let (shown, left_out) = notes.within_limit();
        let lead = "Guidance from earlier rounds and trusted humans. Keep it true with `ost note`.";
        let more = format!("Notes that do not fit here: {left_out}. `ost note list` shows all; remove some.");
        let lead = (!shown.is_empty()).then(|| lead.to_owned());
        lead.into_iter().chain(note_lines(&shown, ignored.as_ref())).chain((left_out > 0).then_some(more)).collect()
    }

    /// Every checkout but the round's own worktree.
    pub(super) fn other_checkouts(&self) -> Vec<String> {
        let (item, holdings) = (self.offer.run.item, self.holdings);
        let mut lines = Vec::from_iter(holdings.inspected.as_ref().map(|pr| {
            let dir = self.home.throwaway(&pr.repo, item, Some(pr.number));
            format!("{pr} at its head, to build and test in, never saved or pushed: {}", path(&dir))
        }));
        let worked_in = self.worktree.as_ref().map(|worktree| worktree.site).map(|Site { repo, .. }| &repo.name);
        let granted = |name: &&RepoName| Some(*name) != worked_in && self.team.access(self.person, name).is_some();
        let others: Vec<_> = self.team.repos.iter().map(|repo| &repo.name).filter(granted).collect();
        lines.extend(others.iter().map(|&name| {
            if holdings.other_worktrees.contains(name) {
                return format!("Your worktree of {name}: {}", path(&self.home.worktree(name, item)));
            }
            let at = holdings.clones.get(name).map(|CloneState { commit, latest }| {
                format!(", at {:.12} ({})", commit.as_str(), if *latest { "the latest" } else { "may be out of date" })
            });
            format!("{name}, to read only{}: {}", at.unwrap_or_default(), path(&self.home.repo(name)))
        }));
        if worked_in.is_none() && holdings.inspected.is_none() && !others.is_empty() {
            lines.push("To build or test, `ost repo checkout` makes a throwaway copy.".to_owned());
        }
        for (repo, files) in
            holdings.conventions.iter().filter_map(|(name, files)| Some((self.team.repo(name)?, files)))
        {
            lines.extend(conventions(repo, files).into_iter().map(|line| format!("In {}. {line}", repo.name)));
        }
        lines.extend(holdings.in_vault.then(|| {
            format!(
                "Your vault, which is committed and pushed for you: {}. `MEMORY.md` there is your notes; a round is shown \
                 the newest {NOTES_LIMIT} characters. Put longer ones in `notes/`, and name them in a note. \
                 `ost artifact publish FILE` keeps a deliverable that belongs in no repository.",
                path(&self.home.work())
            )
        }));
        lines.extend(holdings.failed_setups.iter().map(failed_setup));
        lines
    }
}
