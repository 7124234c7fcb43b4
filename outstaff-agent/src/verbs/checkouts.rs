//! `ost worktree add`, `ost pr checkout` and `ost repo checkout`.

use outstaff_core::failure::Failure;
use outstaff_core::ids::{Branch, PrId};
use outstaff_core::pull_request::PullRequest;
use outstaff_core::round::{check_branch, may_add_worktree, may_continue, taken_branch, vouched_for};
use outstaff_core::team::Repo;
use outstaff_core::verbs::{Answer, PrCheckout, RepoCheckout, WorktreeAdd, answers, lookup};
use outstaff_ports::{PortError, Worktree};

use super::{Caller, found};
use crate::round::{Host, Setting, convention_files};

impl Caller<'_> {
    pub(super) async fn worktree_add(&self, options: WorktreeAdd) -> Result<Answer, Failure> {
        let round = self.own_round()?;
        round.add_worktree(self.repo(Some(&options.repo))?, options.branch.map(Branch::from)).await
    }

    pub(super) async fn pr_checkout(&self, options: PrCheckout) -> Result<Answer, Failure> {
        let (round, repo) = (self.own_round()?, self.repo(options.repo.as_deref())?);
        let id = PrId { repo: repo.name.clone(), number: options.number };
        let pr = found(self.workplace.vcs.pull_request(&id).await, || lookup::no_pr(&id))?;
        if may_continue(self.team, &round.desk.person, &repo.name, &pr) {
            round.add_worktree(repo, Some(pr.head_ref)).await
        } else {
            round.add_throwaway(repo, Some(&pr)).await
        }
    }

    pub(super) async fn repo_checkout(&self, options: RepoCheckout) -> Result<Answer, Failure> {
        self.own_round()?.add_throwaway(self.repo(options.repo.as_deref())?, None).await
    }
}

impl Host {
    async fn add_worktree(&self, repo: &Repo, branch: Option<Branch>) -> Result<Answer, Failure> {
        let (desk, name, item) = (&*self.desk, &repo.name, self.offer.run.item);
        let _alone = self.checking_out.lock().await;
        may_add_worktree(&desk.team, &desk.person, name)?;
        let (origin, tip) = desk.origin_with(name, branch.as_ref()).await?;
        let (checkouts, dir) = (&desk.kit.checkouts, desk.kit.home.worktree(name, item));
        if let Some(branch) = &branch {
            check_branch(branch, &origin.repository)?;
            for other in checkouts.items().await?.into_iter().filter(|&other| other != item) {
                if checkouts.tip(name, other).await.is_ok_and(|tip| tip.is_some_and(|tip| tip.branch == *branch)) {
                    return Err(taken_branch(branch, other));
                }
            }
        }
        let mut worktree = match checkouts.tip(name, item).await {
            // The round may be running git there, so it is left alone.
            Ok(on) if branch.is_none() => Worktree { reused: true, branch: on.map(|on| on.branch), caveat: None },
            Ok(_) | Err(PortError::NotFound(_)) => checkouts.worktree(&origin, item, tip.clone()).await?,
            Err(error) => return Err(error.into()),
        };
        let setting = Setting { repo, dir: &dir, new: !worktree.reused, secrets: true };
        if let Some(branch) = branch.filter(|branch| worktree.branch.as_ref() != Some(branch)) {
            let switch = r#"if git rev-parse -q --verify "refs/heads/$1" || git rev-parse -q --verify "refs/remotes/origin/$1"
                then git switch -q "$1"; else git switch -qc "$1"; fi > /dev/null"#;
            if let Err(output) = self.shell(switch, branch.as_str(), &setting).await? {
                let message = format!("The worktree {} could not switch to {branch}: {output}", dir.display());
                return Err(Failure::new("branch.not_switched", message));
            }
            worktree = checkouts.worktree(&origin, item, tip).await?;
        }
        let setup = self.set_up(&setting).await?;
        let answer =
            answers::worktree(name, &dir, worktree.branch.as_ref(), worktree.caveat.as_deref(), setup.as_ref());
        Ok(answers::with_ways_of(repo, &convention_files(repo, &dir), answer))
    }

    async fn add_throwaway(&self, repo: &Repo, pr: Option<&PullRequest>) -> Result<Answer, Failure> {
        let _alone = self.checking_out.lock().await;
        let (dir, new) = self.desk.throwaway(&repo.name, self.offer.run.item, pr).await?;
        let secrets = pr.is_none_or(|pr| vouched_for(&self.desk.team, pr));
        let setup = self.set_up(&Setting { repo, dir: &dir, new, secrets }).await?;
        // What an outsider's pull request says about the repository's ways is not to be followed.
        let files = if secrets { convention_files(repo, &dir) } else { Vec::new() };
        Ok(answers::with_ways_of(repo, &files, answers::throwaway(&repo.name, &dir, setup.as_ref())))
    }
}
