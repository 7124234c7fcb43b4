//! `ost pr checks` and `ost ci log`.

use outstaff_core::failure::Failure;
use outstaff_core::ids::{CommitId, RepoName};
use outstaff_core::verbs::{Answer, CiLog, PrChecks, answers, lookup};

use super::{Caller, count};

const LOG_LINES: usize = 100;
const MOST_LOG_LINES: usize = 2000;

impl Caller<'_> {
    /// The commit whose checks count for a pull request: its merge commit, or else its head.
    async fn checked(&self, repo: Option<String>, number: Option<u64>) -> Result<(RepoName, CommitId), Failure> {
        let pr = self.pr(repo, number).await?;
        Ok((pr.id.repo, pr.merge_commit.unwrap_or(pr.head_commit)))
    }

    pub(super) async fn pr_checks(&self, options: PrChecks) -> Result<Answer, Failure> {
        let (repo, commit) = self.checked(options.repo, options.number).await?;
        Ok(answers::checks(&commit, &self.workplace.vcs.checks(&repo, &commit).await?))
    }

    pub(super) async fn ci_log(&self, options: CiLog) -> Result<Answer, Failure> {
        let (repo, commit) = match options.commit {
            Some(commit) => (self.repo(options.repo.as_deref())?.name.clone(), commit.trim().into()),
            None => self.checked(options.repo, options.number).await?,
        };
        let checks = self.workplace.vcs.checks(&repo, &commit).await?;
        let check = lookup::check(&checks, options.check.as_deref())?;
        let log = self.workplace.vcs.check_log(&repo, &commit, &check.name).await?;
        Ok(answers::check_log(&commit, check, &log, options.lines.map_or(LOG_LINES, count).clamp(1, MOST_LOG_LINES)))
    }
}
