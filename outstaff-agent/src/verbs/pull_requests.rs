//! `ost pr`: reading a pull request, and changing one that is open.

use outstaff_core::failure::Failure;
use outstaff_core::ids::{PrId, RepoName, Subject, TicketKey};
use outstaff_core::pull_request::{LinkedBy, PrEdit, PrState, PullRequest, ticket_candidates};
use outstaff_core::round::{Site, keep_ticket, may_change, may_merge};
use outstaff_core::team::Repo;
use outstaff_core::verbs::{Answer, PrClose, PrDiff, PrList, PrMerge, PrReady, PrStatus, PrUpdate, answers, lookup};
use outstaff_ports::PortError;

use super::{Caller, found, nothing_to_change};
use crate::round::Host;

impl Caller<'_> {
    /// The repository of this name, else that of the caller's worktree or round, else the primary one.
    pub(super) fn repo(&self, name: Option<&str>) -> Result<&Repo, Failure> {
        let usual = self.round.and_then(|Host { desk, offer, .. }| {
            let around = self.cwd.and_then(|cwd| desk.kit.home.worktree_of(cwd)).map(|(repo, _)| repo);
            let worked_in = || Site::of(self.team, &desk.person, offer).map(|site| site.repo.name.clone());
            around.or_else(|| offer.subject.pr().map(|id| id.repo.clone())).or_else(worked_in)
        });
        lookup::repo(self.team, self.member, name.or(usual.as_ref().map(RepoName::as_str)))
    }

    /// The pull request with this number, or else the round's.
    pub(super) async fn pr(&self, repo: Option<String>, number: Option<u64>) -> Result<PullRequest, Failure> {
        let id = match number {
            Some(number) => PrId { repo: self.repo(repo.as_deref())?.name.clone(), number },
            None => {
                let id = self.round.and_then(|round| round.deeds.lock().pr(&round.offer, repo.as_deref()));
                let message = "Which pull request? Give its number; `ost pr list` shows them.";
                let id = id.ok_or_else(|| Failure::new("option.missing", message))?;
                self.repo(Some(id.repo.as_str())).map(|_| id)?
            }
        };
        found(self.workplace.vcs.pull_request(&id).await, || lookup::no_pr(&id))
    }

    /// The first of the candidates that the tracker knows.
    pub(super) async fn first_known(
        &self,
        candidates: Vec<(TicketKey, LinkedBy)>,
    ) -> Result<Option<(TicketKey, LinkedBy)>, Failure> {
        let Some(tracker) = &self.workplace.tracker else { return Ok(None) };
        for (key, by) in candidates {
            match tracker.ticket(&key).await {
                Err(PortError::NotFound(_)) => {}
                ticket => return Ok(Some((ticket?.key, by))),
            }
        }
        Ok(None)
    }

    async fn ticket_of(&self, pr: &PullRequest) -> Result<Option<TicketKey>, Failure> {
        let patterns = self.team.repo(&pr.id.repo).map_or(&[][..], |repo| &repo.ticket_link);
        Ok(self.first_known(ticket_candidates(pr, patterns)).await?.map(|(key, _)| key))
    }

    /// The answer after a write, which must not turn into a failure because the tracker is away.
    pub(super) async fn changed(&self, what: &str, pr: &PullRequest) -> Answer {
        answers::pr_changed(what, pr, self.ticket_of(pr).await.unwrap_or_default().as_ref())
    }

    pub(super) async fn pr_list(&self, options: PrList) -> Result<Answer, Failure> {
        let repos = match options.repo {
            Some(name) => vec![self.repo(Some(&name))?],
            None => {
                self.team.repos.iter().filter(|repo| lookup::may_read(self.team, self.member, &repo.name)).collect()
            }
        };
        let mut listed = Vec::new();
        for repo in repos {
            for pr in self.workplace.vcs.pull_requests(&repo.name, PrState::Open, None).await? {
                let ticket = self.ticket_of(&pr).await?;
                listed.push((pr, ticket));
            }
        }
        Ok(answers::pr_list(&listed))
    }

    pub(super) async fn pr_status(&self, options: PrStatus) -> Result<Answer, Failure> {
        let pr = self.pr(options.repo, options.number).await?;
        Ok(answers::pr_status(&pr, self.ticket_of(&pr).await?.as_ref()))
    }

    pub(super) async fn pr_diff(&self, options: PrDiff) -> Result<Answer, Failure> {
        let id = self.pr(options.repo, options.number).await?.id;
        Ok(answers::diff(&id, &self.workplace.vcs.diff(&id).await?, self.member))
    }

    /// A pull request that the caller may edit, ready or close.
    async fn own_pr(&self, repo: Option<String>, number: Option<u64>) -> Result<PullRequest, Failure> {
        let pr = self.pr(repo, number).await?;
        self.round.map_or(Ok(()), |round| may_change(&round.desk.person, &pr)).map(|()| pr)
    }

    pub(super) async fn pr_update(&self, options: PrUpdate) -> Result<Answer, Failure> {
        let before = self.own_pr(options.repo, options.number).await?;
        let mut after = before.clone();
        if options.title.is_none() && options.body.is_none() && options.base.is_none() {
            return Err(nothing_to_change("`--title`, `--body` or `--base`; a push updates the code"));
        }
        after.title = options.title.map_or(after.title, |title| title.trim().to_owned());
        after.body = options.body.unwrap_or(after.body);
        if self.round.is_some()
            && let Some(ticket) = self.ticket_of(&before).await?
        {
            let named = self.ticket_of(&after).await?;
            keep_ticket(&mut after, &ticket, named.as_ref())?;
        }
        let edits = [
            (after.title != before.title).then_some(PrEdit::Retitle(after.title)),
            (after.body != before.body).then_some(PrEdit::Describe(after.body)),
            options.base.map(|base| PrEdit::Retarget(base.into())),
        ];
        let pr = self.workplace.vcs.edit(&before.id, &Vec::from_iter(edits.into_iter().flatten())).await?;
        self.produced(Subject::Pr(before.id));
        Ok(self.changed("Updated", &pr).await)
    }

    pub(super) async fn pr_ready(&self, options: PrReady) -> Result<Answer, Failure> {
        let id = self.own_pr(options.repo, options.number).await?.id;
        let pr = self.workplace.vcs.edit(&id, &[PrEdit::MarkReady]).await?;
        self.produced(Subject::Pr(id));
        Ok(self.changed("Ready for review:", &pr).await)
    }

    pub(super) async fn pr_close(&self, options: PrClose) -> Result<Answer, Failure> {
        let id = self.own_pr(options.repo, options.number).await?.id;
        let pr = self.workplace.vcs.edit(&id, &[PrEdit::Close]).await?;
        self.record(|deeds| deeds.results.retain(|result| result.pr() != Some(&id)));
        if let Some(body) = options.body {
            self.comment_on(&id, &body).await?;
        }
        Ok(self.changed("Closed", &pr).await)
    }

    pub(super) async fn pr_merge(&self, options: PrMerge) -> Result<Answer, Failure> {
        let pr = self.pr(options.repo, options.number).await?;
        pr.require_head(options.head.as_deref())?;
        if let Some(Host { desk, offer, .. }) = self.round {
            may_merge(self.team, &desk.person, offer, &pr)?;
        }
        let method = options.method.unwrap_or(self.team.policies.merge.method);
        let merged = self.workplace.vcs.merge(&pr.id, method, Some(pr.head_commit)).await?;
        self.record(|deeds| deeds.results.push(Subject::Pr(pr.id)));
        Ok(self.changed("Merged", &merged).await)
    }
}
