//! One member's view of the project, which both ports work through.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use outstaff_core::adapter::IdentityCheck;
use outstaff_core::ids::{Login, TicketKey};
use outstaff_core::team::{StatusNames, Team};
use outstaff_core::time::Timestamp;
use outstaff_http::{Method, Reply};
use outstaff_ports::{AdapterContext, Clock, PortError, PortResult};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::API_KEY;
use crate::api::{Api, serial};
use crate::project::Project;

/// How long a renamed column, label or member may go unnoticed. A new one is noticed at once.
const PROJECT_KEPT: Duration = Duration::from_secs(60);

pub(crate) const USERNAME_CHECK: IdentityCheck = IdentityCheck {
    code: "people.invalid_identity",
    fault: |_, _, login| {
        let login = login.filter(|login| login.as_str().starts_with('@') || login.as_str().contains(' '))?;
        Some(format!("`{login}` is no username on It's a Plan; write the one from the member's profile, with no `@`"))
    },
};

pub(crate) enum Rights {
    /// With what to say to a write.
    Reads(String),
    /// With the login that the team file gives them.
    WritesAs(Option<Login>),
}

pub(crate) struct Member {
    pub(crate) api: Api,
    pub(crate) team: Arc<Team>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) web_url: Option<String>,
    rights: Rights,
    user_id: OnceCell<String>,
    project: Mutex<Option<(Timestamp, Arc<Project>)>>,
}

#[derive(Deserialize)]
struct Me {
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    id: String,
    username: Option<String>,
    email: Option<String>,
}

impl Member {
    pub(crate) fn new(api: Api, context: &AdapterContext, rights: Rights, web_url: Option<&str>) -> Self {
        Self {
            api,
            team: context.team.clone(),
            clock: context.clock.clone(),
            web_url: web_url.map(|url| url.trim_end_matches('/').to_owned()),
            rights,
            user_id: OnceCell::new(),
            project: Mutex::default(),
        }
    }

    pub(crate) fn statuses(&self) -> &StatusNames {
        &self.team.workflow.statuses
    }

    /// When a reply was sent, to the second, by the service's clock.
    pub(crate) fn sent_at(&self, reply: &Reply) -> Timestamp {
        let since_epoch = reply.date().and_then(|date| date.duration_since(UNIX_EPOCH).ok());
        since_epoch.map_or_else(|| self.clock.now(), |since| Timestamp::default() + since)
    }

    /// The member's id, if they may write. A key of another account than the team file says is refused: the office
    /// would not know the agent's own changes, and would take them for a human's.
    pub(crate) async fn writer(&self) -> PortResult<&str> {
        let expected = match &self.rights {
            Rights::Reads(why) => return Err(PortError::Forbidden(why.clone())),
            Rights::WritesAs(expected) => expected,
        };
        let ask = || async {
            let me: Me = self.api.fetch(self.api.at(Method::GET, "me")).await?;
            let user =
                me.user.ok_or_else(|| PortError::NotSetUp("It's a Plan saw no key. Check the secret.".into()))?;
            let actual = Login::new(user.username.or(user.email).unwrap_or_default());
            match expected {
                Some(expected) if *expected != actual => Err(PortError::NotSetUp(format!(
                    "The key for It's a Plan is that of {actual}, but `identities.tracker` says {expected}. Correct \
                     that, or give each agent its own {API_KEY}_<HANDLE>."
                ))),
                _ => Ok(user.id),
            }
        };
        self.user_id.get_or_try_init(ask).await.map(String::as_str)
    }

    pub(crate) async fn project(&self) -> PortResult<Arc<Project>> {
        self.project_where(|_| true).await
    }

    /// The project as it was last read if that is recent and has what is needed, and otherwise as it is now.
    pub(crate) async fn project_where(&self, suffices: impl Fn(&Project) -> bool) -> PortResult<Arc<Project>> {
        let (now, kept) = (self.clock.now(), self.project.lock().clone());
        if let Some((_, project)) = kept.filter(|(read_at, project)| now < *read_at + PROJECT_KEPT && suffices(project))
        {
            return Ok(project);
        }
        let project: Arc<Project> = match self.api.fetch(self.api.in_project(Method::GET, "")).await {
            Err(PortError::Unsupported(_)) => {
                return Err(PortError::NotSetUp("`url` is not the root of It's a Plan's API. Correct it.".into()));
            }
            project => project?,
        };
        *self.project.lock() = Some((now, project.clone()));
        Ok(project)
    }

    /// Something of the project's, or else the refusal that says how to add it.
    pub(crate) async fn look_up<T>(
        &self,
        find: impl Fn(&Project) -> Option<T>,
        missing: impl FnOnce() -> String,
    ) -> PortResult<T> {
        find(&*self.project_where(|project| find(project).is_some()).await?)
            .ok_or_else(|| PortError::Refused(missing()))
    }

    /// The issue with a key, in as much detail as the type asks for.
    pub(crate) async fn issue<T: DeserializeOwned>(&self, key: &TicketKey) -> PortResult<T> {
        let project = self.project().await?;
        let parts = key.as_str().rsplit_once('-').filter(|(prefix, _)| prefix.eq_ignore_ascii_case(&project.about.key));
        let issue = match parts.and_then(|(_, number)| serial(number)) {
            Some(number) => {
                self.api.fetch_if_there(self.api.in_project(Method::GET, &format!("issues/{number}"))).await?
            }
            None => None,
        };
        issue.ok_or_else(|| PortError::NotFound(format!("There is no ticket {key}.")))
    }

    /// The id that writes take, which is not the number in the key.
    pub(crate) async fn issue_id(&self, key: &TicketKey) -> PortResult<u64> {
        Ok(self.issue::<Row>(key).await?.id)
    }
}

/// Anything of which only the id matters.
#[derive(Deserialize)]
pub(crate) struct Row {
    pub(crate) id: u64,
}
