//! Opening and closing the workplace.

use std::path::PathBuf;
use std::sync::Arc;

use outstaff_core::adapter::PortKind;
use outstaff_core::ids::{AdapterName, Cursor, RepoName};
use outstaff_core::team::{System, Team};
use outstaff_database::Location;
use outstaff_ports::{Acting, Bell, Clock, GitCredentials, Launcher, PortResult, Secrets};

use crate::account::Account;
use crate::adapter::{LocalAdapter, NAME};
use crate::fault::{Fault, Outcome};
use crate::forge::Forge;
use crate::records::Records;
use crate::tracker::Filer;

/// What the workplace is given.
#[derive(Clone)]
pub struct Settings {
    /// The folder for its database and its repositories. It is created if need be.
    pub dir: PathBuf,
    /// Where its routes are served, such as `http://127.0.0.1:4000`. It is never stored, so it may change.
    pub base_url: String,
    /// The folder that the paths in `repos[].url` start from.
    pub project_root: PathBuf,
    /// The team, whose members have the accounts.
    pub team: Arc<Team>,
    /// The clock.
    pub clock: Arc<dyn Clock>,
    /// Starts the repositories' checks. Its `PATH` is also where git is looked for.
    pub launcher: Arc<dyn Launcher>,
    /// The secrets that `repos[].env` names.
    pub secrets: Arc<dyn Secrets>,
}

/// A workplace's tables, which can be looked at before the workplace opens and writes to them.
pub struct OpenTables(Records);

impl OpenTables {
    /// Opens them, and brings them up to date.
    pub async fn at(location: &Location, clock: Arc<dyn Clock>) -> PortResult<Self> {
        Ok(Self(Records::open(location, clock).await?))
    }

    /// Whether they hold all that was read up to these cursors. Those of other adapters say nothing.
    pub async fn have_reached(&self, cursors: &[(AdapterName, Cursor)]) -> PortResult<bool> {
        let ours = Vec::from_iter(cursors.iter().filter(|it| it.0.as_str() == NAME).map(|it| &it.1));
        Ok(self.0.have_reached(&ours).await?)
    }

    /// Closes them.
    pub async fn close(self) {
        self.0.close().await;
    }
}

/// The built-in workplace, open. Its clones share it.
#[derive(Clone)]
pub struct LocalWorkplace {
    pub(crate) records: Records,
    pub(crate) filer: Arc<Filer>,
    pub(crate) forge: Arc<Forge>,
}

impl LocalWorkplace {
    /// The SQLite file in its folder that has its tables, unless they are elsewhere.
    pub const DATABASE: &str = "workplace.db";

    /// Opens the workplace. It imports the repositories that it does not have yet, and finishes what a crash broke off.
    pub async fn open(settings: Settings) -> PortResult<Self> {
        let tables = Location::File(settings.dir.join(Self::DATABASE));
        Self::open_at(settings, &tables).await
    }

    /// As [`open`](Self::open), with its tables in another database. Its repositories are still in its folder.
    pub async fn open_at(settings: Settings, tables: &Location) -> PortResult<Self> {
        let tables = OpenTables::at(tables, settings.clock.clone()).await?;
        Self::open_on(settings, tables).await
    }

    /// As [`open_at`](Self::open_at), with tables that are open already.
    pub async fn open_on(mut settings: Settings, OpenTables(records): OpenTables) -> PortResult<Self> {
        // Git is started in other folders.
        settings.dir = std::path::absolute(&settings.dir).map_err(Fault::from)?;
        let team = settings.team.clone();
        match Forge::open(settings, records.clone()).await {
            Ok(forge) => Ok(Self { filer: Filer::new(records.clone(), &team), records, forge }),
            Err(fault) => {
                records.close().await;
                Err(fault.into())
            }
        }
    }

    /// Git over HTTP, under `/git/<repo>.git`. The routes check their own tokens.
    pub fn routes(&self) -> axum::Router {
        self.forge.routes()
    }

    /// Rings whenever a ticket, a pull request, a document, a conversation or a mail has changed.
    pub fn bell(&self) -> Bell {
        self.records.bell.clone()
    }

    /// The adapter whose ports work on this workplace.
    pub fn adapter(&self) -> LocalAdapter {
        LocalAdapter { workplace: Some(self.clone()) }
    }

    /// Write credentials for the human at this index of `humans`, which last until the workplace closes.
    pub fn human_git_token(&self, human: usize, repo: &RepoName) -> PortResult<GitCredentials> {
        Ok(self.forge.lasting_credentials(&self.account(&Acting::Human(human), System::Vcs)?, repo)?)
    }

    /// Gives the accounts to the members of another team, which must have the same `repos` and `integrations`. Tokens
    /// that it does not allow end at once. Ports that were made earlier still know the earlier members.
    pub fn change_team(&self, team: Arc<Team>) {
        self.forge.change_team(team);
    }

    /// Ends the running checks, which the next start runs again, lets pushes and merges finish, and closes the
    /// database. The ports then answer with an outage.
    pub async fn close(&self) {
        self.forge.close().await;
        self.records.close().await;
    }

    pub(crate) fn account(&self, acting: &Acting, system: System) -> Outcome<Account> {
        Account::new(&self.forge.team(), acting, system)
    }
}

/// Whether the team file chooses this workplace for a port.
pub(crate) fn serves(team: &Team, port: PortKind) -> bool {
    team.integration(port, None).is_some_and(|chosen| chosen.adapter.as_str() == NAME)
}
