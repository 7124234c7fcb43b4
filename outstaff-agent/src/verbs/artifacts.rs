//! `ost artifact`.

use std::path::PathBuf;
use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::ledger::sha256;
use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use outstaff_core::text::clip;
use outstaff_core::vault::{ARTIFACTS, Artifact, Publication, Published};
use outstaff_core::verbs::{Answer, ArtifactList, ArtifactPublish, ArtifactShow, answers, lookup};
use outstaff_ports::{PortError, PortResult, VaultAdmin};

use super::{Caller, count};

/// A file's pieces are lost with a connection, and are then sent again.
const UPLOADS: usize = 3;

/// Where a caller reads artifacts.
enum Shelf {
    /// A human reads any vault, through the office.
    Vaults(Arc<dyn VaultAdmin>),
    /// An agent reads its own checkout, where only its process writes them.
    Own(Handle, PathBuf),
}

fn no_vaults() -> Failure {
    Failure::new("vault.required", "Artifacts are kept in vaults, and this team has none. Attach the file to a ticket.")
}

fn absent_if_not_found<T: Default>(read: PortResult<T>) -> PortResult<T> {
    if matches!(read, Err(PortError::NotFound(_))) { Ok(T::default()) } else { read }
}

impl Shelf {
    async fn folders(&self, owner: &Handle) -> PortResult<Vec<String>> {
        match self {
            Self::Vaults(admin) => absent_if_not_found(admin.names(owner, ARTIFACTS).await),
            Self::Own(own, work) => {
                let entries = std::fs::read_dir(work.join(ARTIFACTS)).into_iter().flatten().flatten();
                Ok(entries.filter(|_| own == owner).filter_map(|entry| entry.file_name().into_string().ok()).collect())
            }
        }
    }

    async fn file(&self, owner: &Handle, path: &str) -> PortResult<Option<Vec<u8>>> {
        match self {
            Self::Vaults(admin) => absent_if_not_found(admin.file(owner, path).await),
            Self::Own(own, work) => Ok(tokio::fs::read(work.join(path)).await.ok().filter(|_| own == owner)),
        }
    }

    async fn artifact(&self, owner: &Handle, folder: &str) -> PortResult<Option<Published>> {
        let Some(manifest) = Artifact::manifest_in(folder) else { return Ok(None) };
        let link = if let Self::Vaults(admin) = self { Some(admin.link(owner, folder)) } else { None };
        let artifact = self.file(owner, &manifest).await?.as_deref().and_then(Artifact::read);
        Ok(artifact.map(|artifact| Published { id: format!("{owner}/{folder}"), artifact, link }))
    }
}

impl Caller<'_> {
    async fn shelf(&self) -> Result<Shelf, Failure> {
        let shelf = match (self.round, self.humans) {
            (Some(round), _) => {
                let kit = &round.desk.kit;
                round.desk.vault.as_ref().map(|_| Shelf::Own(kit.handle.clone(), kit.home.work()))
            }
            (None, Some(humans)) => humans.vaults().await?.map(Shelf::Vaults),
            (None, None) => None,
        };
        shelf.ok_or_else(no_vaults)
    }

    pub(super) async fn artifact_publish(&self, options: ArtifactPublish) -> Result<Answer, Failure> {
        let (round, content) = (self.own_round()?, options.file.0);
        let vault = round.desk.vault.as_ref().ok_or_else(no_vaults)?;
        let file = options.name.ok_or_else(|| Failure::new("option.missing", "The file has no name. Give `name`."))?;
        let title = options.title.unwrap_or_else(|| file.clone());
        let publication = Publication { run: round.offer.run, title, file, sha256: sha256(&content) };
        publication.check()?;
        // The round masks only the secrets that it was given itself.
        let published = [content.as_slice(), publication.title.as_bytes(), publication.file.as_bytes()];
        if published.into_iter().any(|part| vault.finds_secret_in(part)) {
            return Err(Failure::new(
                "artifact.secret",
                "That file or its title holds one of your secrets. Take it out first.",
            ));
        }
        let (office, mut uploads) = (&round.desk.kit.office, 1..UPLOADS);
        loop {
            Publication::pieces(&content).for_each(|piece| office.mention(piece));
            match office.ask(AgentMessage::Publish(publication.clone())).await {
                Ok(OfficeMessage::Published(published)) => {
                    vault.catch_up().await;
                    return Ok(answers::artifact_published(&published));
                }
                Err(failure) if failure.code == "artifact.incomplete" && uploads.next().is_some() => {}
                answer => return Err(answer.err().unwrap_or_else(no_vaults)),
            }
        }
    }

    pub(super) async fn artifact_list(&self, options: ArtifactList) -> Result<Answer, Failure> {
        let (shelf, mut places, mut found) = (self.shelf().await?, Vec::new(), Vec::new());
        let only = options.person.as_deref();
        for owner in lookup::owners(self.team, only)? {
            places.extend(shelf.folders(&owner).await?.into_iter().map(|folder| (folder, owner.clone())));
        }
        lookup::check_owner(self.team, only, &places)?;
        places.sort();
        let (limit, mut last_day) = (options.limit.map_or(50, count), None);
        for (folder, owner) in places.iter().rev() {
            // A folder's name tells only the day, so a day is read whole.
            let day = folder.get(.."YYYY-MM-DD".len());
            if found.len() >= limit && day != last_day {
                break;
            }
            last_day = day;
            found.extend(shelf.artifact(owner, folder).await?);
        }
        found.sort_by_key(|published| std::cmp::Reverse(published.artifact.published_at));
        found.truncate(limit);
        Ok(answers::artifact_list(&found))
    }

    pub(super) async fn artifact_show(&self, options: ArtifactShow) -> Result<Answer, Failure> {
        let missing = || {
            let message =
                format!("There is no artifact `{}`. `ost artifact list` has the ids.", clip(&options.id, 100));
            Failure::new("artifact.not_found", message)
        };
        let (shelf, (owner, folder)) = (self.shelf().await?, options.id.trim().split_once('/').ok_or_else(missing)?);
        let published = shelf.artifact(&owner.into(), folder).await?.ok_or_else(missing)?;
        let content = shelf.file(&owner.into(), &published.artifact.path_in(folder)).await?;
        let content = content.filter(|content| sha256(content) == published.artifact.sha256).ok_or_else(|| {
            Failure::new("artifact.changed", "Its file is no longer the one that was published. See `ost vault log`.")
        })?;
        Ok(answers::artifact_show(&published, &content))
    }
}
