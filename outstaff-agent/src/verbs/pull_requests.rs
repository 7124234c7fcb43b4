//! `ost pr`, apart from `open`.

use outstaff_core::failure::Failure;
use outstaff_core::ids::{PrId, RepoName, Subject, TicketKey};
use outstaff_core::pull_request::{LinkedBy, NewReview, PrState, PullRequest, ReviewState, ticket_candidates};
use outstaff_core::round::{Site, may_merge};
use outstaff_core::team::Repo;
use outstaff_core::verbs::{
    Answer, PrComment, PrConversation, PrDiff, PrList, PrMerge, PrReview, PrStatus, PrThreads, answers, lookup,
};
use outstaff_ports::PortError;

use super::{Caller, found};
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

    async fn pr(&self, repo: Option<String>, number: u64) -> Result<PullRequest, Failure> {
        let id = PrId { repo: self.repo(repo.as_deref())?.name.clone(), number };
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
    async fn changed(&self, what: &str, pr: &PullRequest) -> Answer {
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
        Ok(answers::diff(&id, &self.workplace.vcs.diff(&id).await?))
    }

    pub(super) async fn pr_conversation(&self, options: PrConversation) -> Result<Answer, Failure> {
        let id = self.pr(options.repo, options.number).await?.id;
        Ok(answers::conversation(&self.workplace.vcs.conversation(&id).await?))
    }

    pub(super) async fn pr_threads(&self, options: PrThreads) -> Result<Answer, Failure> {
        let id = self.pr(options.repo, options.number).await?.id;
        Ok(answers::threads(&self.workplace.vcs.threads(&id).await?))
    }

    pub(super) async fn pr_comment(&self, options: PrComment) -> Result<Answer, Failure> {
        let (vcs, pr) = (&self.workplace.vcs, self.pr(options.repo, options.number).await?);
        self.once(&["comment", &pr.id.to_string(), &options.body], |once| vcs.comment(&pr.id, &options.body, once))
            .await?;
        Ok(self.changed("Commented on", &pr).await)
    }

    pub(super) async fn pr_review(&self, options: PrReview) -> Result<Answer, Failure> {
        let (state, what) = match (options.approve, options.request_changes, &options.body) {
            (true, true, _) => {
                let message = "A review has one verdict. Give `--approve` or `--request-changes`, not both.";
                return Err(Failure::new("option.invalid", message));
            }
            (false, false, None) => {
                let message = "The review says nothing. Give `--approve`, `--request-changes` or `--body`.";
                return Err(Failure::new("option.missing", message));
            }
            (true, false, _) => (ReviewState::Approved, "Approved"),
            (false, true, _) => (ReviewState::ChangesRequested, "Requested changes on"),
            (false, false, Some(_)) => (ReviewState::Commented, "Reviewed"),
        };
        let (vcs, pr) = (&self.workplace.vcs, self.pr(options.repo, options.number).await?);
        let review = NewReview { state, body: options.body.unwrap_or_default(), comments: Vec::new() };
        let content = ["review", &pr.id.to_string(), pr.head_commit.as_str(), state.as_str(), &review.body];
        self.once(&content, |once| vcs.review(&pr.id, &review, once)).await?;
        Ok(self.changed(what, &pr).await)
    }

    pub(super) async fn pr_merge(&self, options: PrMerge) -> Result<Answer, Failure> {
        let pr = self.pr(options.repo, options.number).await?;
        if let Some(Host { desk, offer, .. }) = self.round {
            may_merge(self.team, &desk.person, offer, &pr)?;
        }
        let method = options.method.unwrap_or(self.team.policies.merge.method);
        let merged = self.workplace.vcs.merge(&pr.id, method, Some(pr.head_commit)).await?;
        self.record(|deeds| deeds.results.push(Subject::Pr(pr.id)));
        Ok(self.changed("Merged", &merged).await)
    }
}
