//! All that is made ready before a round's first turn.

use std::io;
use std::path::Path;
use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Branch;
use outstaff_core::prompt::{Briefing, WorktreeBrief};
use outstaff_core::protocol::Offer;
use outstaff_core::repository::Access;
use outstaff_core::round::{CONVENTION_FILES, Env, Site, command_env, profile, round_env};
use outstaff_core::sandbox::Confinement;
use outstaff_core::team::{EnvValue, Repo};
use outstaff_core::verbs;
use outstaff_core::work::ModelUsage;
use outstaff_ports::{
    ExposeSecret, Origin, PortResult, ProcessGroup, RoundHost, SessionSpec, Stop, Tip, Tool, Worktree,
};
use tokio_util::task::AbortOnDropHandle;

use super::temp_dir::make_temp_dir;
use super::turns::{self, Ending};
use super::{Host, processes};
use crate::desk::Desk;
use crate::socket;
use crate::waiting::outlast;

pub(super) struct Stage {
    pub(super) host: Arc<Host>,
    pub(super) spec: SessionSpec,
    checkout: Option<Checkout>,
    socket: AbortOnDropHandle<()>,
}

struct Checkout {
    origin: Origin,
    /// The tip of the pull request's branch as the round found it.
    found: Option<Tip>,
    worktree: Worktree,
    conventions: Vec<String>,
}

impl Stage {
    pub(super) async fn set(desk: &Arc<Desk>, offer: &Arc<Offer>) -> Result<Self, Failure> {
        let (kit, item) = (&desk.kit, offer.run.item);
        let site = Site::of(&desk.team, &desk.person, offer);
        let no_room =
            |error: io::Error| Failure::new("round.files", format!("Could not make the round's files: {error}."));
        let scratch = kit.home.scratch(item);
        std::fs::create_dir_all(&scratch).map_err(no_room)?;
        let temp_dir = make_temp_dir(&kit.home, item).await.map_err(no_room)?;
        let profile = profile(&desk.team, &desk.person, offer.kind);
        let confinement = Confinement::round(&desk.team, &desk.person, profile, &kit.home, item, &temp_dir);
        let (group, checkout) = match site {
            Some(site) => {
                check_out(desk, offer, site, confinement).await.map(|(group, checkout)| (group, Some(checkout)))?
            }
            None => (tokio::join!(processes(kit, item, confinement), follow_clones(desk)).0?, None),
        };

        let host = Arc::new(Host::new(desk.clone(), offer.clone(), group, temp_dir.clone()));
        let (socket, way_in) = socket::serve(&temp_dir, host.clone()).map_err(no_room)?;

        let mut env = kit.launcher.base_env();
        env.extend(site.map(|site| repo_env(&host, site.repo)).transpose()?.unwrap_or_default());
        let mut env = command_env(env, &kit.home);
        env.extend(author_env(desk, offer, &temp_dir, checkout.as_ref()).into_iter().chain(way_in));

        let item_dir = site.map_or_else(|| scratch.clone(), |site| kit.home.worktree(&site.repo.name, item));
        let clones = desk.grants().map(|(repo, _)| kit.home.repo(repo)).filter(|clone| clone.is_dir());
        let tools = verbs::ALL.iter().filter(|verb| host.may_call(verb).is_ok());
        let spec = SessionSpec {
            person: kit.handle.clone(),
            kind: offer.kind,
            title: offer.title.clone(),
            model: desk.person.model_for(offer.kind).clone(),
            resume: offer.session_id.clone(),
            identity: desk.identity.clone(),
            tools: tools.map(|verb| Tool { name: verb.name, about: verb.about, schema: verb.schema() }).collect(),
            work_dir: kit.home.work(),
            other_dirs: site.map(|_| scratch).into_iter().chain(clones).collect(),
            item_dir,
            temp_dir,
            env,
        };
        Ok(Self { host, spec, checkout, socket })
    }

    pub(super) async fn play(&self, stop: &Stop, usage: &mut Vec<ModelUsage>) -> Result<Ending, Failure> {
        let ended = self.host.transcript.forwarding(&self.host, turns::converse(self, stop, usage)).await;
        ended.map_err(|failure| Failure { message: self.host.mask(&failure.message), ..failure })
    }

    /// Ends all that the round started.
    pub(super) async fn strike(self) {
        self.host.processes().end().await;
        self.socket.abort();
    }

    pub(super) fn prompt(&self, session_lost: bool) -> String {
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
        Briefing { team: &desk.team, person: &desk.person, home: &desk.kit.home, offer, worktree, session_lost }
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

/// The worktree is touched only once nothing is left of the item's earlier processes.
async fn check_out(
    desk: &Desk,
    offer: &Offer,
    site: Site<'_>,
    confinement: Confinement,
) -> PortResult<(Box<dyn ProcessGroup>, Checkout)> {
    let (kit, repo, item) = (&desk.kit, &site.repo.name, offer.run.item);
    let tip = async |branch: Option<&Branch>| {
        let Some(branch) = branch else { return Ok(None) };
        let commit = desk.workplace.vcs.branch_head(repo, branch).await?;
        Ok(commit.map(|commit| Tip { branch: branch.clone(), commit }))
    };
    let read = outlast(&*kit.clock, || async { tokio::try_join!(desk.origin(repo, Access::Write), tip(site.branch)) });
    let ((origin, found), group) = tokio::try_join!(read, processes(kit, item, confinement))?;
    let worktree = kit.checkouts.worktree(&origin, item, found.clone()).await?;

    let dir = kit.home.worktree(repo, item);
    let usual = CONVENTION_FILES.iter().filter(|&file| dir.join(file).is_file()).map(|&file| file.to_owned());
    let mut conventions: Vec<_> = usual.filter(|file| !site.repo.instructions.contains(file)).collect();
    conventions.extend_from_slice(&site.repo.instructions);
    Ok((group, Checkout { origin, found, worktree, conventions }))
}

/// A round with no worktree reads the base clones. One that cannot be updated is read as it is.
async fn follow_clones(desk: &Desk) {
    for (repo, access) in desk.grants() {
        if let Err(error) = async { desk.kit.checkouts.follow(&desk.origin(repo, access).await?).await }.await {
            tracing::warn!(%repo, %error, "could not update a clone");
        }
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

fn repo_env(host: &Host, repo: &Repo) -> Result<Env, Failure> {
    let value = |value: &EnvValue| match value {
        EnvValue::Text(text) => Ok(text.clone()),
        EnvValue::Secret { secret: name } => {
            let secret = host.desk.kit.secrets.get(name)?.ok_or_else(|| {
                Failure::new("secret.missing", format!("The `env` of {} needs the secret {name}. Set it.", repo.name))
            })?;
            host.keep_secret(&secret);
            Ok::<_, Failure>(secret.expose_secret().to_owned())
        }
    };
    repo.env.iter().map(|(name, given)| Ok((name.into(), value(given)?.into()))).collect()
}
