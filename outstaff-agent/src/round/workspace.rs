//! The checkouts that a round starts with.

use std::path::{Path, PathBuf};
use std::time::Duration;

use outstaff_core::ids::{ItemId, PrId};
use outstaff_core::protocol::Offer;
use outstaff_core::repository::Access;
use outstaff_core::round::{CONVENTION_FILES, Holdings, Site, inspected, vouched_for};
use outstaff_core::team::Repo;
use outstaff_core::work::WorkKind;
use outstaff_ports::{PortResult, Tip, Worktree};

use super::Setting;
use crate::borrowed::BorrowedOrigin;
use crate::desk::Desk;
use crate::waiting::outlast;

/// A burst of messages fetches each clone once.
const CHAT_REFRESH: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Workspace {
    pub(super) checkout: Option<Checkout>,
    pub(super) holdings: Holdings,
    /// The checkouts that the round works in, its own last.
    pub(super) places: Vec<Place>,
    /// Its own, if it has one.
    pub(super) dir: Option<PathBuf>,
}

pub(super) struct Checkout {
    pub(super) origin: BorrowedOrigin,
    /// The tip of the pull request's branch as the round found it.
    pub(super) found: Option<Tip>,
    pub(super) worktree: Worktree,
    pub(super) conventions: Vec<String>,
}

pub(super) struct Place {
    repo: Repo,
    pub(super) dir: PathBuf,
    new: bool,
    secrets: bool,
}

impl Place {
    pub(super) fn setting(&self) -> Setting<'_> {
        Setting { repo: &self.repo, dir: &self.dir, new: self.new, secrets: self.secrets }
    }
}

impl Workspace {
    /// Nothing may be left of the item's earlier processes.
    pub(super) async fn prepare(desk: &Desk, offer: &Offer) -> PortResult<Self> {
        let (item, site) = (offer.run.item, Site::of(&desk.team, &desk.person, offer));
        let mut workspace = Self::default();
        for repo in desk.team.repos.iter().filter(|repo| site.is_none_or(|site| site.repo.name != repo.name)) {
            let dir = desk.kit.home.worktree(&repo.name, item);
            if dir.is_dir() && desk.team.access(&desk.person, &repo.name).is_some() {
                workspace.holdings.other_worktrees.push(repo.name.clone());
                workspace.places.push(Place { repo: repo.clone(), dir, new: false, secrets: true });
            }
        }
        let own = match (site, inspected(&desk.team, &desk.person, offer)) {
            (Some(site), _) => Some(workspace.check_out(desk, item, site).await?),
            (None, pr) => {
                let within = if offer.kind == WorkKind::Chat { CHAT_REFRESH } else { Duration::ZERO };
                let (place, clones) = tokio::join!(inspect(desk, item, pr), desk.refresh_clones(within));
                let place = place?;
                workspace.holdings.clones = clones;
                workspace.holdings.inspected = place.as_ref().and(pr.cloned());
                place
            }
        };
        if offer.kind != WorkKind::Chat {
            make_what_is_missing(desk).await;
        }
        workspace.dir = own.as_ref().map(|place| place.dir.clone());
        workspace.places.extend(own);
        Ok(workspace)
    }

    async fn check_out(&mut self, desk: &Desk, item: ItemId, Site { repo, branch }: Site<'_>) -> PortResult<Place> {
        let (origin, found) = outlast(&*desk.kit.clock, || desk.origin_with(&repo.name, branch)).await?;
        let worktree = desk.kit.checkouts.worktree(&origin, item, found.clone()).await?;

        let dir = desk.kit.home.worktree(&repo.name, item);
        let conventions = convention_files(repo, &dir);
        let place = Place { repo: repo.clone(), dir, new: !worktree.reused, secrets: true };
        self.checkout = Some(Checkout { origin, found, worktree, conventions });
        Ok(place)
    }
}

/// The files in a checkout that say how work is done in its repository.
pub(crate) fn convention_files(repo: &Repo, dir: &Path) -> Vec<String> {
    let usual = CONVENTION_FILES.iter().filter(|&file| dir.join(file).is_file()).map(|&file| file.to_owned());
    usual.filter(|file| !repo.instructions.contains(file)).chain(repo.instructions.iter().cloned()).collect()
}

/// The sandbox opens only what exists when the runtime starts, and the round may ask for a worktree after that. Its
/// prompt also names every clone, though the agent's turn to make them may not have come yet.
async fn make_what_is_missing(desk: &Desk) {
    let (home, checkouts) = (&desk.kit.home, &desk.kit.checkouts);
    for (repo, access) in desk.grants() {
        let is_missing = if access == Access::Write {
            let _ = std::fs::create_dir_all(home.worktrees(repo));
            !home.repo(repo).is_dir()
        } else {
            !desk.has_whole_clone(repo).await
        };
        if is_missing && let Err(error) = async { checkouts.follow(&*desk.origin(repo, access).await?).await }.await {
            tracing::warn!(%repo, %error, "could not make a clone");
        }
    }
}

/// A throwaway checkout of a pull request as it is now, which may be later than the offer.
async fn inspect(desk: &Desk, item: ItemId, pr: Option<&PrId>) -> PortResult<Option<Place>> {
    let Some((id, repo)) = pr.and_then(|id| Some((id, desk.team.repo(&id.repo)?))) else { return Ok(None) };
    let pr = outlast(&*desk.kit.clock, || desk.workplace.vcs.pull_request(id)).await?;
    let (dir, new) = desk.throwaway(&repo.name, item, Some(&pr)).await?;
    Ok(Some(Place { repo: repo.clone(), dir, new, secrets: vouched_for(&desk.team, &pr) }))
}
