//! What must hold before a round opens a pull request.

use crate::failure::Failure;
use crate::ids::{Branch, CommitId, RepoName, TicketKey};
use crate::pull_request::{LinkedBy, NewPullRequest, PrState, PullRequest};
use crate::ticket::Ticket;

/// Whether the code host has the branch, and has it at `local` where a worktree is on it.
pub fn check_pushed(branch: &Branch, local: Option<&CommitId>, remote: Option<&CommitId>) -> Result<(), Failure> {
    let push = format!("git push -u origin {}", if local.is_some() { "HEAD" } else { branch.as_str() });
    match (local, remote) {
        (_, None) => {
            Err(Failure::new("branch.not_pushed", format!("The branch {branch} is not pushed. Run `{push}` first.")))
        }
        (Some(local), Some(remote)) if local != remote => Err(Failure::new(
            "branch.stale",
            format!("The pushed {branch} differs from yours. Run `{push}` first, after a pull if it is refused."),
        )),
        _ => Ok(()),
    }
}

/// Keeps an edited pull request with its ticket. `named` is the ticket that it would be taken for after the edit.
pub fn keep_ticket(edited: &mut PullRequest, ticket: &TicketKey, named: Option<&TicketKey>) -> Result<(), Failure> {
    match named {
        None => edited.body = format!("{}\n\nCloses {ticket}", edited.body.trim()).trim_start().to_owned(),
        Some(other) if other != ticket => {
            let message =
                format!("This would be taken for work on {other}, which it names first. Name {ticket} first.");
            return Err(Failure::new("pr.other_ticket", message));
        }
        Some(_) => {}
    }
    Ok(())
}

/// A pull request that a round wants to open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proposal {
    /// Where.
    pub repo: RepoName,
    /// What.
    pub pr: NewPullRequest,
}

impl Proposal {
    /// Settles which ticket it is for, and makes its description say so where nothing else does.
    ///
    /// `named` is the first ticket that it names and the tracker knows, and `filed` what the round has filed. It may be
    /// for another ticket than the round's only if that is a sub-ticket or a follow-up.
    pub fn claim(
        &mut self,
        round: &Ticket,
        named: Option<(TicketKey, LinkedBy)>,
        filed: &[TicketKey],
    ) -> Result<TicketKey, Failure> {
        let closes = format!("Closes {}", round.key);
        let body = self.pr.body.trim();
        self.pr.body = match named {
            Some((key, _))
                if key == round.key
                    || round.children.contains(&key)
                    || filed.contains(&key)
                    || round.status.is_closed() =>
            {
                return Ok(key);
            }
            Some((key, by @ (LinkedBy::Branch | LinkedBy::Title))) => {
                let remedy = if by == LinkedBy::Branch { "Push a branch named for" } else { "Start the title with" };
                let message =
                    format!("This would be taken for work on {key}, which it names first. {remedy} {}.", round.key);
                return Err(Failure::new("pr.other_ticket", message));
            }
            Some(_) => format!("{closes}\n\n{body}"),
            None => format!("{body}\n\n{closes}").trim_start().to_owned(),
        };
        Ok(round.key.clone())
    }

    /// Whether its ticket, with these pull requests already, can take it.
    pub fn check(&self, ticket: &Ticket, existing: &[PullRequest]) -> Result<(), Failure> {
        let open = || existing.iter().filter(|pr| pr.state == PrState::Open && pr.id.repo == self.repo);
        if ticket.status.is_closed() {
            let (key, status) = (&ticket.key, ticket.status);
            let message = format!("{key} is {status}. File a follow-up ticket, and name that in the branch and title.");
            return Err(Failure::new("ticket.closed", message));
        }
        let same_or_stacked =
            open().any(|pr| pr.head_ref == self.pr.head || Some(&pr.head_ref) == self.pr.base.as_ref());
        match open().next_back() {
            Some(other) if !same_or_stacked => Err(Failure::new(
                "pr.already_open",
                format!(
                    "{} already has {} open. Push to its branch, or stack on it with `--base {}`.",
                    ticket.key, other.id, other.head_ref
                ),
            )),
            _ => Ok(()),
        }
    }
}
