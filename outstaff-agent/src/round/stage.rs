//! All that is made ready before a round's first turn.

use std::path::Path;
use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::prompt::{Briefing, WorktreeBrief};
use outstaff_core::protocol::Offer;
use outstaff_core::round::{Env, FailedSetup, Holdings, RoundEnd, Site, profile, round_env};
use outstaff_core::sandbox::Confinement;
use outstaff_core::verbs;
use outstaff_ports::{PortError, RoundHost, SessionSpec, Stop, Tool};
use tokio_util::task::AbortOnDropHandle;

use super::temp_dir::make_temp_dir;
use super::workspace::{Checkout, Place, Workspace, convention_files};
use super::{Host, no_room, processes, turns};
use crate::desk::Desk;
use crate::socket;

pub(super) struct Stage {
    pub(super) host: Arc<Host>,
    pub(super) spec: SessionSpec,
    checkout: Option<Checkout>,
    holdings: Holdings,
    places: Vec<Place>,
    socket: AbortOnDropHandle<()>,
}

impl Stage {
    pub(super) async fn set(desk: &Arc<Desk>, offer: &Arc<Offer>) -> Result<Self, Failure> {
        let (kit, item) = (&desk.kit, offer.run.item);
        desk.mend_home()?;
        // It comes first and goes last, so that the sweep finds whatever else the item has.
        let scratch = kit.home.scratch(item);
        std::fs::create_dir_all(&scratch).map_err(no_room)?;
        let temp_dir = make_temp_dir(kit, item).await.map_err(no_room)?;
        let profile = profile(&desk.team, &desk.person, offer.kind);
        let confinement = Confinement::round(&desk.team, &desk.person, profile, &kit.home, item, &temp_dir);
        let prepare = async {
            Ok::<_, PortError>((processes(kit, item, confinement).await?, Workspace::prepare(desk, offer).await?))
        };
        let (prepared, notes) = tokio::join!(prepare, desk.notebook.recollect());
        let (group, Workspace { checkout, holdings, places, dir }) = prepared?;

        let host = Arc::new(Host::new(desk.clone(), offer.clone(), group, temp_dir.clone()));
        let (socket, way_in) = socket::serve(&temp_dir, host.clone()).map_err(no_room)?;

        host.own_env
            .get_or_init(|| author_env(desk, offer, &temp_dir, checkout.as_ref()).into_iter().chain(way_in).collect());
        // A round that may ask for a throwaway checkout needs the plain settings to build in it.
        let read =
            desk.team.primary_repo().filter(|repo| dir.is_none() && desk.grants().any(|(it, _)| *it == repo.name));
        let worked_in = places.iter().map(Place::setting).map(|setting| (setting.repo, setting.secrets));
        let env = host.env(read.map(|repo| (repo, false)).into_iter().chain(worked_in))?;

        let item_dir = dir.unwrap_or_else(|| scratch.clone());
        let others = [scratch].into_iter().chain(places.iter().map(|place| place.dir.clone()));
        let clones = desk.grants().map(|(repo, _)| kit.home.repo(repo)).filter(|clone| clone.is_dir());
        let tools = verbs::ALL.iter().filter(|verb| host.offers(verb));
        let (engine, served) = (desk.engines.of(offer), host.connect_servers().await);
        let spec = SessionSpec {
            person: kit.handle.clone(),
            kind: offer.kind,
            title: offer.title.clone(),
            model: engine.person.model_for(offer.kind).clone(),
            resume: offer.resumable(),
            identity: engine.identity.clone(),
            tools: tools.map(Tool::from).chain(served).collect(),
            work_dir: kit.home.work(),
            other_dirs: others.filter(|dir| *dir != item_dir).chain(clones).collect(),
            item_dir,
            temp_dir,
            env,
        };
        let own = checkout.as_ref().map(|checkout| &checkout.origin.repository.name);
        let further =
            places.iter().map(Place::setting).filter(|setting| setting.secrets && Some(&setting.repo.name) != own);
        let conventions = further.map(|it| (it.repo.name.clone(), convention_files(it.repo, it.dir))).collect();
        Ok(Self {
            host,
            spec,
            checkout,
            holdings: Holdings { notes, conventions, in_vault: desk.vault.is_some(), ..holdings },
            places,
            socket,
        })
    }

    pub(super) async fn play(&self, stop: &Stop) -> Result<RoundEnd, Failure> {
        let work = async {
            let Some(failed) = stop.unless_raised(self.set_up()).await else { return Ok(RoundEnd::interrupted("")) };
            turns::converse(self, failed?, stop).await
        };
        let ended = self.host.transcript.forwarding(&self.host, work).await;
        ended.map_err(|failure| Failure { message: self.host.mask(&failure.message), ..failure })
    }

    async fn set_up(&self) -> Result<Vec<FailedSetup>, Failure> {
        let mut failed = Vec::new();
        for place in &self.places {
            failed.extend(self.host.set_up(&place.setting()).await?);
        }
        Ok(failed)
    }

    /// Ends all that the round started.
    pub(super) async fn strike(self) {
        tokio::join!(self.host.processes().end(), self.host.close_servers());
        self.socket.abort();
        self.host.revoke_tokens().await;
    }

    pub(super) async fn prompt(&self, failed_setups: Vec<FailedSetup>, session_lost: bool) -> String {
        let Host { desk, offer, .. } = &*self.host;
        let worktree = self.checkout.as_ref().zip(Site::of(&desk.team, &desk.person, offer)).map(|(checkout, site)| {
            WorktreeBrief {
                site,
                default_branch: &checkout.origin.repository.default_branch,
                branch: checkout.worktree.branch.as_ref(),
                reused: checkout.worktree.reused,
                caveat: checkout.worktree.caveat.as_deref(),
                conventions: &checkout.conventions,
            }
        });
        let conversation = self.host.conversation(offer.session_id.is_some() && !session_lost).await;
        let holdings = &Holdings { failed_setups, conversation, ..self.holdings.clone() };
        Briefing {
            team: &desk.team,
            catalog: &desk.catalog,
            person: &desk.person,
            home: &desk.kit.home,
            offer,
            worktree,
            holdings,
            session_lost,
        }
        .prompt()
    }

    /// Whether the round has pushed to its pull request's branch.
    pub(super) async fn pushed(&self) -> bool {
        let Some(Checkout { origin, found: Some(found), .. }) = &self.checkout else { return false };
        let Host { desk, offer, .. } = &*self.host;
        let repo = &origin.repository.name;
        let (ours, theirs) = tokio::join!(
            desk.kit.checkouts.tip(repo, offer.run.item),
            desk.workplace.vcs.branch_head(repo, &found.branch)
        );
        matches!((ours, theirs), (Ok(Some(ours)), Ok(Some(theirs))) if ours.commit == theirs && theirs != found.commit)
    }
}

fn author_env(desk: &Desk, offer: &Offer, temp_dir: &Path, checkout: Option<&Checkout>) -> Env {
    match checkout.map(|checkout| &checkout.origin.credentials) {
        Some(author) => round_env(offer, temp_dir, &author.author_name, &author.author_email),
        None => {
            round_env(offer, temp_dir, &desk.person.name, desk.person.identities.email.as_deref().unwrap_or_default())
        }
    }
}
