//! `ost pr open`.

use std::collections::BTreeSet;

use outstaff_core::adapter::{Capability, PortKind};
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Branch, CommitId, Subject, TicketKey};
use outstaff_core::pull_request::{LinkedBy, NewPullRequest, PullRequest};
use outstaff_core::round::{Proposal, check_pushed, may_open};
use outstaff_core::team::Repo;
use outstaff_core::ticket::TicketEdit;
use outstaff_core::verbs::{Answer, PrOpen, answers, lookup};
use outstaff_ports::{PortError, Tip};

use super::{Caller, found};
use crate::round::Host;

impl Caller<'_> {
    pub(super) async fn pr_open(&self, options: PrOpen) -> Result<Answer, Failure> {
        let (vcs, repo) = (&self.workplace.vcs, self.repo(options.repo.as_deref())?);
        let (head, local) = self.head(repo, options.head.map(Branch::from)).await?;
        let pushed = vcs.branch_head(&repo.name, &head).await?;
        if pushed.is_none() && self.round.is_none() && self.team.is_built_in(PortKind::Vcs) {
            let message = format!("The branch {head} is not pushed. Run `git push outstaff {head}` first.");
            return Err(Failure::new("branch.not_pushed", message));
        }
        check_pushed(&head, local.as_ref(), pushed.as_ref())?;

        let (title, body) = (options.title.trim().to_owned(), options.body.unwrap_or_default());
        let pr = NewPullRequest { title, body, head, base: options.base.map(Branch::from), draft: options.draft };
        let named = self.first_known(pr.ticket_candidates(&repo.ticket_link)).await?;
        let mut proposal = Proposal { repo: repo.name.clone(), pr };
        let ticket = match self.round {
            Some(round) => self.settle_ticket(round, &mut proposal, named).await?,
            None => named.map(|(key, _)| key),
        };

        let pr = vcs.open(&repo.name, &proposal.pr).await?;
        self.produced(Subject::Pr(pr.id.clone()));
        if let Some(ticket) = &ticket
            && let Err(error) = self.link(ticket, &pr).await
        {
            tracing::warn!(pr = %pr.id, %ticket, %error, "could not show a pull request on its ticket");
        }
        Ok(answers::pr_changed("Opened", &pr, ticket.as_ref()))
    }

    /// The branch with the work, and its commit in the caller's worktree if that is on it.
    async fn head(&self, repo: &Repo, asked: Option<Branch>) -> Result<(Branch, Option<CommitId>), Failure> {
        let Some(Host { desk, offer, .. }) = self.round else {
            let missing = || Failure::new("option.missing", "Outside a round, name the pushed branch with `--head`.");
            return Ok((asked.ok_or_else(missing)?, None));
        };
        may_open(self.team, &desk.person, &repo.name)?;
        let around = self.cwd.and_then(|cwd| desk.kit.home.worktree_of(cwd)).filter(|(name, _)| *name == repo.name);
        let item = around.map_or(offer.run.item, |(_, item)| item);
        match (asked, desk.kit.checkouts.tip(&repo.name, item).await) {
            (Some(asked), Ok(Some(Tip { branch, commit }))) if asked == branch => Ok((branch, Some(commit))),
            (Some(asked), _) => Ok((asked, None)),
            (None, Ok(Some(Tip { branch, commit }))) => Ok((branch, Some(commit))),
            (None, Ok(None)) => Err(Failure::new(
                "branch.detached",
                "The worktree is on no branch. Run `git switch -c <name>`, commit, and `git push -u origin HEAD` first.",
            )),
            (None, Err(PortError::NotFound(_))) => Err(Failure::new(
                "option.missing",
                format!("This round has no worktree of {}. Name the pushed branch with `--head`.", repo.name),
            )),
            (None, Err(error)) => Err(error.into()),
        }
    }

    /// The ticket that a round's pull request is for, once it is sure that the ticket can take it.
    async fn settle_ticket(
        &self,
        round: &Host,
        proposal: &mut Proposal,
        named: Option<(TicketKey, LinkedBy)>,
    ) -> Result<Option<TicketKey>, Failure> {
        let Some(tracker) = &self.workplace.tracker else { return Ok(None) };
        let key = match &round.offer.ticket {
            Some(key) => {
                let own = found(tracker.ticket(key).await, || lookup::no_ticket(key))?;
                proposal.claim(&own, named, &round.deeds.lock().filed)?
            }
            None => match named {
                Some((key, _)) => key,
                None => return Ok(None),
            },
        };
        let detail = tracker.detail(&key, 0).await?;
        let offered = round.offer.context.wake.prs.iter().filter(|brief| brief.ticket.as_ref() == Some(&key));
        let ids: BTreeSet<_> = offered.map(|brief| &brief.pr.id).chain(&detail.prs).collect();
        let mut existing = Vec::new();
        for id in ids.into_iter().filter(|id| id.repo == proposal.repo) {
            match self.workplace.vcs.pull_request(id).await {
                Err(PortError::NotFound(_)) => {}
                pr => existing.push(pr?),
            }
        }
        proposal.check(&detail.ticket, &existing)?;
        Ok(Some(key))
    }

    async fn link(&self, ticket: &TicketKey, pr: &PullRequest) -> Result<(), Failure> {
        if self.team.can(PortKind::Tracker, Capability::TrackerDevelopment) {
            let link = [TicketEdit::LinkPr { pr: pr.id.clone(), url: pr.url.clone() }];
            self.tracker()?.edit(ticket, &link, Some(format!("link/{ticket}/{}", pr.id).into())).await?;
        }
        Ok(())
    }
}
