//! Mail as issues on the recipient's vault. A label holds its state, and a closed issue is a closed mail.

mod feed;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::ids::{Handle, OnceKey, RepoName};
use outstaff_core::mail::{Mail, MailId, MailState};
use outstaff_core::team::Team;
use outstaff_core::ticket::Comment;
use outstaff_core::vault;
use outstaff_http::once;
use outstaff_ports::{Acting, AdapterContext, Mailbox, PortError, PortResult};

use crate::filing::filed_before;
use crate::{Change, Deed, Issue, IssueHost, IssueQuery, IssueState, NewIssue};

/// The mail in the issues of each agent's vault.
pub struct IssueMailbox<Host> {
    /// The issues of the vault of a name, whose owner may have left the team.
    vault: Box<dyn Fn(RepoName) -> Host + Send + Sync>,
    team: Arc<Team>,
    acting: Acting,
}

fn wears(issue: &Issue, state: MailState) -> bool {
    issue.labels.iter().any(|label| label.eq_ignore_ascii_case(state.as_str()))
}

/// An issue that someone filed or reopened on the host's own pages is new.
fn state_of(issue: &Issue) -> MailState {
    let mut labeled = [MailState::New, MailState::Working, MailState::Replied].into_iter();
    match issue.state {
        IssueState::Open => labeled.find(|&state| wears(issue, state)).unwrap_or(MailState::New),
        _ => MailState::Closed,
    }
}

fn mail(to: &Handle, issue: &Issue) -> Mail {
    let (id, from) = (MailId { to: to.clone(), number: issue.number }, issue.author.login.clone());
    Mail { id, from, subject: issue.title.clone(), state: state_of(issue), at: issue.created_at }
}

fn no_mail(id: &MailId) -> PortError {
    PortError::NotFound(format!("There is no mail {id}. `ost mail list --all` has the ids."))
}

fn out_of_reach(to: &Handle, error: PortError) -> PortError {
    match error {
        PortError::NotFound(why) | PortError::NotSetUp(why) => {
            PortError::NotSetUp(format!("The vault of {to}, which `ost up` makes, is out of reach. {why}"))
        }
        other => other,
    }
}

async fn move_to(host: &impl IssueHost, issue: &Issue, to: MailState) -> PortResult<()> {
    if !wears(issue, to) {
        host.change(issue.number, Change::AddLabel(to.as_str())).await?;
    }
    for other in MailState::ALL.iter().filter(|&&other| other != to && wears(issue, other)) {
        host.change(issue.number, Change::RemoveLabel(other.as_str())).await?;
    }
    match (issue.state == IssueState::Open, to == MailState::Closed) {
        (true, true) => host.change(issue.number, Change::State(IssueState::Completed)).await,
        (false, false) => host.change(issue.number, Change::State(IssueState::Open)).await,
        _ => Ok(()),
    }
}

impl<Host: IssueHost> IssueMailbox<Host> {
    /// That of whoever acts, given their view of the issues of the vault of each name.
    pub fn new(context: &AdapterContext, host: impl Fn(RepoName) -> Host + Send + Sync + 'static) -> Self {
        Self { vault: Box::new(host), team: context.team.clone(), acting: context.acting.clone() }
    }

    fn is_recipient(&self, to: &Handle) -> bool {
        matches!(&self.acting, Acting::Agent(handle) if handle == to)
    }

    fn host(&self, to: &Handle) -> Host {
        (self.vault)(vault::name(&self.team, to))
    }

    /// Only the mail of those on the team is changed.
    fn check_on_team(&self, to: &Handle) -> PortResult<()> {
        self.team.person(to).map(drop).ok_or_else(|| PortError::NotFound(format!("The team has no agent {to}.")))
    }

    /// Someone who is not on the team may never have had a vault.
    fn or_nothing<T: Default>(&self, to: &Handle, read: PortResult<T>) -> PortResult<T> {
        match read {
            Err(PortError::NotFound(_) | PortError::NotSetUp(_)) if self.team.person(to).is_none() => Ok(T::default()),
            read => read,
        }
    }

    /// Tells which of the mails to an agent this account may see.
    async fn sight(&self, to: &Handle) -> PortResult<impl Fn(&Issue) -> bool + Sync + use<Host>> {
        let only_from = match &self.acting {
            Acting::Agent(handle) if handle != to => Some(self.host(to).writer().await?),
            _ => None,
        };
        Ok(move |issue: &Issue| only_from.as_ref().is_none_or(|sender| *sender == issue.author.login))
    }

    async fn find(&self, id: &MailId) -> PortResult<(Host, Issue)> {
        let host = self.host(&id.to);
        let (found, may_see) = (self.or_nothing(&id.to, host.issue(id.number).await)?, self.sight(&id.to).await?);
        Ok((host, found.filter(may_see).ok_or_else(|| no_mail(id))?))
    }

    /// A message that is typed on the host's own pages moves no label, and yet makes the mail new.
    async fn has_news(&self, host: &Host, issue: &Issue) -> PortResult<bool> {
        let (history, own) = (host.history(issue.number).await?, host.writer().await?);
        Ok(history.last().is_some_and(|last| matches!(last.deed, Deed::Commented(..)) && last.by.login != own))
    }
}

#[async_trait]
impl<Host: IssueHost> Mailbox for IssueMailbox<Host> {
    async fn send(&self, to: &Handle, subject: &str, body: &str, once: Option<OnceKey>) -> PortResult<Mail> {
        self.check_on_team(to)?;
        let (host, labels) = (&self.host(to), vec![MailState::New.to_string()]);
        let body = once::marked(body, once.as_ref());
        let new = NewIssue { title: subject, body, labels, assignee: None, milestone: None };
        let sent = async {
            let writer = &host.writer().await?;
            once::write(once.as_ref(), |key| filed_before(host, writer, key), host.create(&new)).await
        };
        Ok(mail(to, &sent.await.map_err(|error| out_of_reach(to, error))?))
    }

    async fn list(&self, to: &Handle, with_closed: bool, limit: usize) -> PortResult<Vec<Mail>> {
        let (host, query) = (&self.host(to), IssueQuery { open: (!with_closed).then_some(true), milestone: None });
        let listed = async {
            let may_see = self.sight(to).await?;
            let enough = |issues: &[Issue]| issues.iter().filter(|it| may_see(it)).count() >= limit;
            let issues = host.issues(query, &enough).await?;
            Ok(issues.iter().filter(|it| may_see(it)).take(limit).map(|issue| mail(to, issue)).collect())
        };
        self.or_nothing(to, listed.await).map_err(|error| out_of_reach(to, error))
    }

    async fn read(&self, id: &MailId) -> PortResult<(Mail, Vec<Comment>)> {
        let (host, issue) = self.find(id).await?;
        let mail = mail(&id.to, &issue);
        let first = Comment { id: id.to_string().into(), author: mail.from.clone(), body: issue.body, at: mail.at };
        let messages = [first].into_iter().chain(host.comments(id.number).await?);
        Ok((mail, messages.map(|it| Comment { body: once::unmarked(&it.body), ..it }).collect()))
    }

    async fn reply(&self, id: &MailId, body: &str, once: Option<OnceKey>) -> PortResult<Mail> {
        self.check_on_team(&id.to)?;
        let (host, issue) = &self.find(id).await?;
        let writer = &host.writer().await?;
        let moved = Mail { state: MailState::after_message(self.is_recipient(&id.to)), ..mail(&id.to, issue) };
        let said_before = |key: OnceKey| async move {
            let said =
                host.comments(id.number).await?.iter().any(|it| it.author == *writer && once::bears(&it.body, &key));
            if said { self.find(id).await.map(|(_, issue)| Some(mail(&id.to, &issue))) } else { Ok(None) }
        };
        // It is moved first: a repeat that finds the message does nothing more, and the message starts a round.
        let say = async {
            move_to(host, issue, moved.state).await?;
            host.comment(id.number, &once::marked(body, once.as_ref())).await.map(|()| moved)
        };
        once::write(once.as_ref(), said_before, say).await
    }

    async fn mark(&self, id: &MailId, from: Option<MailState>, to: MailState) -> PortResult<Mail> {
        self.check_on_team(&id.to)?;
        let (host, issue) = self.find(id).await?;
        let found = mail(&id.to, &issue);
        let is_there = match from {
            Some(from) if from == found.state => true,
            Some(MailState::New) if self.is_recipient(&id.to) => self.has_news(&host, &issue).await?,
            from => from.is_none(),
        };
        if !is_there {
            return Ok(found);
        }
        move_to(&host, &issue, to).await.map(|()| Mail { state: to, ..found })
    }
}
