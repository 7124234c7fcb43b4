//! The API under one account's token.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use outstaff_core::ids::{Login, RepoName};
use outstaff_core::team::{Hosted, Repo, System, Team};
use outstaff_core::time::Timestamp;
use outstaff_http::{Auth, Method, Pages, Request, Service};
use outstaff_ports::{Acting, AdapterContext, PortError, PortResult, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::wire::{self, Comment, TimelineEntry, User};
use crate::{OFFICE_TOKEN, TOKEN, URL, WEBHOOK_SECRET};

/// The server cuts a longer title, and does not say so.
const LONGEST_TITLE: usize = 255;

const MOST_TIMELINE_PAGES: usize = 400;

pub(crate) struct Api {
    service: Service,
    /// The server's web address, with no slash at its end.
    pub(crate) site: String,
    pub(crate) team: Arc<Team>,
    pub(crate) token: SecretString,
    token_name: String,
    /// Whose the token should be.
    login: Option<Login>,
    /// Why this account may not write, if it may not.
    read_only: Option<String>,
    pub(crate) webhook_secret: Option<SecretString>,
    user: OnceCell<User>,
    page_size: OnceCell<usize>,
}

impl Api {
    pub(crate) fn new(context: &AdapterContext, system: System) -> PortResult<Self> {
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
            Some(_) => (context.secrets.get(OFFICE_TOKEN)?, OFFICE_TOKEN.to_owned()),
            None => (own, own_name),
        };
        let token = token.ok_or_else(|| {
            PortError::NotSetUp(format!("Gitea needs a token for each account. Set the secret {token_name}."))
        })?;
        let site = context.text_option(system.port(), URL.name).unwrap_or_default().trim_end_matches('/').to_owned();
        Ok(Self {
            service: Service::new("Gitea", &format!("{site}/api/v1"), None)?.auth(Auth::Scheme("token", token.clone())),
            site,
            team: context.team.clone(),
            token,
            token_name,
            login: context.login(system).filter(|_| read_only.is_none()).cloned(),
            read_only,
            webhook_secret: context.webhook_secret(WEBHOOK_SECRET)?,
            user: OnceCell::new(),
            page_size: OnceCell::new(),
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
        self.all(list.query("since", wire::since(since))).await
    }

    /// All that was done to an issue or pull request, oldest first. The server cuts the pages and then takes comments
    /// on lines out of them, so an empty page is the end only once those `hidden` ones are accounted for.
    pub(crate) async fn timeline(&self, repo: &RepoName, number: u64, hidden: usize) -> PortResult<Vec<TimelineEntry>> {
        let (size, mut entries) = (self.page_size().await?, Vec::new());
        let list = self.get(repo, &["issues", &number.to_string(), "timeline"])?.query("limit", size);
        for page in 1..=MOST_TIMELINE_PAGES {
            let shown: Vec<_> = list.clone().query("page", page).fetch::<Option<_>>().await?.unwrap_or_default();
            if shown.is_empty() && page * size > entries.len() + hidden {
                break;
            }
            entries.extend(shown);
        }
        // It gives `null` for an entry that it cannot load.
        Ok(entries.into_iter().flat_map(|entry: Option<TimelineEntry>| entry).collect())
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

pub(crate) fn whole_title(title: &str) -> PortResult<&str> {
    if title.len() > LONGEST_TITLE {
        return Err(PortError::Refused(format!("A title on Gitea has at most {LONGEST_TITLE} bytes. Shorten it.")));
    }
    Ok(title)
}
