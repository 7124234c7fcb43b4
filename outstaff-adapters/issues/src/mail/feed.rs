//! The messages that have come, for the code host's feed.

use outstaff_core::event::{FeedEntry, Happening};
use outstaff_core::ids::{Handle, RepoName};
use outstaff_core::mail::MailId;
use outstaff_core::time::Timestamp;
use outstaff_core::vault;
use outstaff_http::once;
use outstaff_ports::{PortError, PortResult};

use crate::{Deed, Issue, IssueHost, IssueMailbox, Windows, read_all};

impl<Host: IssueHost> IssueMailbox<Host> {
    /// Whether the window of this name is that of a vault.
    pub fn has_window(&self, name: &RepoName) -> bool {
        self.team.people.iter().any(|owner| vault::name(&self.team, &owner.handle) == *name)
    }

    /// Moves each vault's window on, given the host's time. A vault that cannot be read keeps its place, and holds up
    /// nothing else.
    pub async fn follow(&self, windows: &mut Windows, now: Timestamp) {
        let reads = self.team.people.iter().map(|person| &person.handle).map(|owner| {
            let (name, host) = (vault::name(&self.team, owner), self.host(owner));
            let start = windows.start(&name);
            async move { Ok((name, messages(&host, owner, start).await)) }
        });
        for (name, read) in read_all(reads.collect()).await.unwrap_or_default() {
            match read {
                Ok((now, found)) => windows.advance(&name, now, found),
                // At first the office has yet to make it.
                Err(_) if windows.start(&name).is_none() => windows.begin(&name, now),
                Err(error) => tracing::warn!(vault = %name, %error, "could not read a vault's mail"),
            }
        }
    }
}

async fn messages(
    host: &impl IssueHost,
    to: &Handle,
    since: Option<Timestamp>,
) -> PortResult<(Timestamp, Vec<FeedEntry>)> {
    let (now, mut issues) = host.changed(since).await?;
    issues.sort_by_key(|issue| issue.number);
    Ok((now, read_all(issues.iter().map(|issue| thread(host, to, issue)).collect()).await?.concat()))
}

async fn thread(host: &impl IssueHost, to: &Handle, issue: &Issue) -> PortResult<Vec<FeedEntry>> {
    let history = match host.history(issue.number).await {
        Err(PortError::NotFound(_)) => return Ok(Vec::new()),
        history => history?,
    };
    let conversation = MailId { to: to.clone(), number: issue.number }.conversation();
    let first = ("sent".into(), issue.created_at, issue.author.clone(), format!("{}\n\n{}", issue.title, issue.body));
    let later = history.into_iter().filter_map(|event| match event.deed {
        Deed::Commented(id, body) => Some((id.to_string(), event.at, event.by, body)),
        _ => None,
    });
    let entries = [first].into_iter().chain(later).map(|(id, at, by, body)| {
        let what =
            Happening::MailReceived { conversation: conversation.clone(), to: to.clone(), body: once::unmarked(&body) };
        FeedEntry { id: format!("{conversation}:{id}"), at, by: Some(by), what }
    });
    Ok(entries.collect())
}
