//! The API under one account's token.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use outstaff_core::adapter::PortKind;
use outstaff_core::ids::{Login, RepoName};
use outstaff_core::team::{Hosted, Repo, System, Team};
use outstaff_core::time::Timestamp;
use outstaff_http::{Auth, Method, Pages, Reply, Request, Service, StatusCode};
use outstaff_ports::{Acting, AdapterContext, PortError, PortResult, Secret};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::vaults::{self, VAULT_TOKEN};
use crate::wire::{self, Comment, TimelineEntry, User};
use crate::{NAME, OFFICE_TOKEN, TOKEN, URL, WEBHOOK_SECRET};

/// The server cuts a longer title, and does not say so.
const LONGEST_TITLE: usize = 255;

const MOST_TIMELINE_PAGES: usize = 400;

pub(crate) struct Api {
    pub(crate) service: Service,
    /// The server's web address, with no slash at its end.
    pub(crate) site: String,
    pub(crate) team: Arc<Team>,
    pub(crate) token: Secret,
    token_name: String,
    /// Whose the token should be.
    login: Option<Login>,
    /// Why this account may not write, if it may not.
    read_only: Option<String>,
    pub(crate) webhook_secret: Option<Secret>,
    user: OnceCell<User>,
    page_size: OnceCell<usize>,
    /// Set if the repositories that it is asked about are vaults.
    vault_owner: Option<String>,
}

impl Api {
    pub(crate) fn new(context: &AdapterContext, system: System) -> PortResult<Self> {
        Self::reading_with(OFFICE_TOKEN, context, system)
    }

    /// For the vaults. The office's usual token is lent to agents, and so has no access there.
    pub(crate) fn for_vaults(context: &AdapterContext) -> PortResult<Self> {
        let vault_owner = Some(vaults::owner(context)?.to_owned());
        Ok(Self { vault_owner, ..Self::reading_with(VAULT_TOKEN, context, System::Vcs)? })
    }

    /// `reader` names the token of whoever has none of their own.
    fn reading_with(reader: &str, context: &AdapterContext, system: System) -> PortResult<Self> {
        let own_name = context.own_secret_name(TOKEN, system);
        let own = if context.acting == Acting::Office { None } else { context.own_secret(TOKEN, system)? };
        let read_only = match (&context.acting, &own) {
            (Acting::Office, _) => Some("The office only reads.".to_owned()),
            (Acting::Human(_), None) => {
                Some(format!("Do that in Gitea, or put your own token in the secret {own_name}."))
            }
            _ => None,
        };
        let (token, token_name) = match read_only {
            Some(_) => (context.secrets.get(reader)?, reader.to_owned()),
            None => (own, own_name),
        };
        let token = token.ok_or_else(|| {
            PortError::NotSetUp(format!("Gitea needs a token for each account. Set the secret {token_name}."))
        })?;
        let site = site(context)?;
        let service = Service::new("Gitea", &format!("{site}/api/v1"), None)?.classify(classify);
        Ok(Self {
            service: service.auth(auth(&token)),
            site,
            team: context.team.clone(),
            token,
            token_name,
            login: context.login(system).filter(|_| read_only.is_none()).cloned(),
            read_only,
            webhook_secret: context.webhook_secret(WEBHOOK_SECRET)?,
            user: OnceCell::new(),
            page_size: OnceCell::new(),
            vault_owner: None,
        })
    }

    /// The token's account. Another than the team file says is refused, as its deeds would pass for someone else's.
    pub(crate) async fn user(&self) -> PortResult<&User> {
        let user = self.user.get_or_try_init(|| self.service.get(&["user"]).fetch::<User>()).await?;
        match &self.login {
            Some(expected) if *expected != user.login => Err(PortError::NotSetUp(format!(
                "The token for Gitea is that of {}, but `identities` says {expected}. Correct that, or put the token \
                 of {expected} in {}.",
                user.login, self.token_name
            ))),
            _ => Ok(user),
        }
    }

    /// The login that writes are made under.
    pub(crate) async fn writer(&self) -> PortResult<&Login> {
        match &self.read_only {
            Some(why) => Err(PortError::Forbidden(why.clone())),
            None => Ok(&self.user().await?.login),
        }
    }

    /// The time on the server's clock, which is the one that stamps what happens.
    pub(crate) async fn now(&self) -> PortResult<Timestamp> {
        let date = self.service.get(&["version"]).send().await?.accepted()?.date();
        let since = date.and_then(|date| date.duration_since(UNIX_EPOCH).ok());
        since.map(|since| Timestamp::default() + since).ok_or_else(|| {
            PortError::NotSetUp("Gitea's answers have no `Date` header. Have its proxy pass that on.".into())
        })
    }

    pub(crate) fn place(&self, repo: &RepoName) -> PortResult<Hosted> {
        if let Some(owner) = &self.vault_owner {
            return Ok(Hosted { site: self.site.clone(), owner: owner.clone(), name: repo.to_string() });
        }
        let hosted = self.team.repo(repo).and_then(Repo::hosted);
        hosted.ok_or_else(|| PortError::NotFound(format!("The team has no repository {repo} on Gitea.")))
    }

    /// The team's repository that the server calls `owner/name`.
    pub(crate) fn repo_named(&self, full_name: &str) -> Option<&RepoName> {
        let is_it = |at: Hosted| format!("{}/{}", at.owner, at.name).eq_ignore_ascii_case(full_name);
        self.team.repos.iter().find(|repo| repo.hosted().is_some_and(is_it)).map(|repo| &repo.name)
    }

    pub(crate) fn at(&self, path: &[&str]) -> Request<'_> {
        self.service.get(path)
    }

    pub(crate) fn get(&self, repo: &RepoName, path: &[&str]) -> PortResult<Request<'_>> {
        self.request(Method::GET, repo, path)
    }

    /// A request that changes something, which only a [`writer`](Self::writer) may make.
    pub(crate) async fn write(&self, method: Method, repo: &RepoName, path: &[&str]) -> PortResult<Request<'_>> {
        self.writer().await?;
        self.request(method, repo, path)
    }

    fn request(&self, method: Method, repo: &RepoName, path: &[&str]) -> PortResult<Request<'_>> {
        let Hosted { owner, name, .. } = self.place(repo)?;
        Ok(self.service.request(method, &[&["repos", &owner, &name], path].concat()))
    }

    /// The server's cap. Some lists give no total, so that only a page shorter than this shows their end.
    async fn page_size(&self) -> PortResult<usize> {
        #[derive(Deserialize)]
        struct Settings {
            max_response_items: usize,
        }
        let ask = || async { Ok(self.at(&["settings", "api"]).fetch::<Settings>().await?.max_response_items.max(1)) };
        self.page_size.get_or_try_init(ask).await.copied()
    }

    pub(crate) async fn pages<'a, T>(&self, list: Request<'a>) -> PortResult<Pages<'a, T>> {
        Ok(list.numbered("limit", self.page_size().await?))
    }

    pub(crate) async fn all<T: DeserializeOwned>(&self, list: Request<'_>) -> PortResult<Vec<T>> {
        self.pages(list).await?.all().await
    }

    /// The issues or the pull requests that changed in or after a second.
    pub(crate) async fn changed(&self, repo: &RepoName, kind: &str, since: Timestamp) -> PortResult<Vec<wire::Issue>> {
        let list = self.get(repo, &["issues"])?.query("type", kind).query("state", "all");
        unless_gone(repo, kind, self.all(list.query("since", wire::since(since))).await)
    }

    /// All that was done to an issue or pull request, oldest first, of which `on_lines` comments are known to be left
    /// out. The server cuts the pages and then takes comments on lines out of them, even those of another's unsent
    /// review, so no page surely is the last. Asked for none, Gitea 1.25 gives everything, whatever the limit.
    pub(crate) async fn timeline(
        &self,
        repo: &RepoName,
        number: u64,
        on_lines: usize,
    ) -> PortResult<Vec<TimelineEntry>> {
        let list = self.get(repo, &["issues", &number.to_string(), "timeline"])?;
        let mut entries: Vec<_> = match list.clone().query("limit", 1).fetch::<Option<_>>().await {
            // Too large for one reply.
            Err(PortError::Refused(_)) => Vec::new(),
            whole => whole?.unwrap_or_default(),
        };
        if entries.len() <= 1 {
            entries = std::cmp::max_by_key(entries, self.timeline_by_pages(list, on_lines).await?, Vec::len);
        }
        Ok(entries.into_iter().flatten().collect())
    }

    /// An entry that the server cannot load is `None`.
    async fn timeline_by_pages(&self, list: Request<'_>, hidden: usize) -> PortResult<Vec<Option<TimelineEntry>>> {
        let (size, mut entries) = (self.page_size().await?, Vec::new());
        for page in 1..=MOST_TIMELINE_PAGES {
            let request = list.clone().query("limit", size).query("page", page);
            let shown: Vec<_> = request.fetch::<Option<_>>().await?.unwrap_or_default();
            if shown.is_empty() && page * size > entries.len() + hidden {
                break;
            }
            entries.extend(shown);
        }
        Ok(entries)
    }

    /// The comments on an issue, or on a pull request's conversation. They come in one piece.
    pub(crate) async fn comments(&self, repo: &RepoName, number: u64) -> PortResult<Vec<Comment>> {
        Ok(self
            .get(repo, &["issues", &number.to_string(), "comments"])?
            .fetch::<Option<_>>()
            .await?
            .unwrap_or_default())
    }

    pub(crate) async fn comment(&self, repo: &RepoName, number: u64, body: &str) -> PortResult<Comment> {
        let request = self.write(Method::POST, repo, &["issues", &number.to_string(), "comments"]).await?;
        request.json(&serde_json::json!({ "body": body })).fetch().await
    }
}

/// The server. Both ports have the same tokens, which must not go to two.
pub(crate) fn site(context: &AdapterContext) -> PortResult<String> {
    let ports = [PortKind::Vcs, PortKind::Tracker].into_iter();
    let ours = ports.filter(|&port| context.integration(port).is_some_and(|it| it.adapter.as_str() == NAME));
    let mut sites = ours.filter_map(|port| Some(context.text_option(port, URL.name)?.trim_end_matches('/')));
    match (sites.next().unwrap_or_default(), sites.next()) {
        (site, Some(other)) if site != other => Err(PortError::NotSetUp(
            "One token serves code and tickets on Gitea. Give `integrations.vcs` and `integrations.tracker` the same \
             `url`."
                .into(),
        )),
        (site, _) => Ok(site.to_owned()),
    }
}

pub(crate) fn auth(token: &Secret) -> Auth {
    Auth::Scheme("token", token.clone())
}

/// These refusals are about the token or its account. As `Forbidden`, the office would take a pull request for gone,
/// and an agent would give up what it owes.
fn classify(reply: &Reply) -> Option<PortError> {
    let reason = (reply.status == StatusCode::FORBIDDEN).then(|| reply.reason())?;
    let remedy = if reason.contains("required scope") {
        "Make a token with that scope too"
    } else if reason.starts_with("You must change your password") {
        "Sign in once as the token's user"
    } else if reason.starts_with("This account is") {
        "Have an admin let the token's user in again"
    } else {
        return None;
    };
    Some(PortError::NotSetUp(format!("Gitea does not take the token: {}. {remedy}.", reason.trim_end_matches('.'))))
}

/// A list of `issues` or `pulls` that is not found says nothing about those in it.
pub(crate) fn unless_gone<T>(repo: &RepoName, kind: &str, read: PortResult<T>) -> PortResult<T> {
    read.map_err(|error| match error {
        PortError::NotFound(_) => PortError::NotSetUp(format!(
            "Gitea does not show the {kind} of {repo}. Check its `url`, that they are on, and who may read them."
        )),
        other => other,
    })
}

pub(crate) fn whole_title(title: &str) -> PortResult<&str> {
    if title.len() > LONGEST_TITLE {
        return Err(PortError::Refused(format!("A title on Gitea has at most {LONGEST_TITLE} bytes. Shorten it.")));
    }
    Ok(title)
}
