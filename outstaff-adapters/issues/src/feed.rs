//! The tracker's feed: the history of each changed issue, played from its start, so that a move knows where it came
//! from and has the same id at every read.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use outstaff_core::event::{FeedEntry, Happening, Page};
use outstaff_core::ids::Cursor;
use outstaff_http::once;
use outstaff_ports::{PortError, PortResult};

use crate::labels::{Marks, Meaning};
use crate::{Deed, Event, Issue, IssueHost, IssueTracker, Windows, read_all};

/// Taking one label off and putting another on within this time is one change.
const ONE_GESTURE: Duration = Duration::from_secs(5);

impl<Host: IssueHost> IssueTracker<Host> {
    pub(crate) async fn read_feed(&self, cursor: Option<&Cursor>) -> PortResult<Page> {
        let (mut windows, repo) = (Windows::of(cursor), &self.project.repo);
        windows.retain(|other| other == repo);
        let start = windows.start(repo);
        let (now, mut issues) = self.host.changed(start).await?;
        issues.retain(|issue| issue.updated_at >= start.unwrap_or(now));
        issues.sort_by_key(|issue| issue.number);
        let found = read_all(issues.iter().map(|issue| self.entries(issue)).collect()).await?;
        windows.advance(repo, now, found.concat());
        Ok(windows.page())
    }

    async fn entries(&self, issue: &Issue) -> PortResult<Vec<FeedEntry>> {
        let history = match self.host.history(issue.number).await {
            Err(PortError::NotFound(_)) => return Ok(Vec::new()),
            history => history?,
        };
        let (ticket, repo) = (self.project.key(issue.number), &self.project.repo);
        let mut entries = vec![FeedEntry {
            id: format!("created:{repo}#{}", issue.number),
            at: issue.created_at,
            by: Some(issue.author.clone()),
            what: Happening::TicketCreated { ticket: ticket.clone() },
        }];
        entries.extend(self.replay(issue, &history).into_iter().map(|(event, what)| FeedEntry {
            id: format!("{}:{repo}:{}", what.event_type(), event.id),
            at: event.at,
            by: Some(event.by.clone()),
            what,
        }));
        // Times are whole seconds, so the id must tell two edits of one second apart.
        let mut content = DefaultHasher::new();
        (&issue.title, &issue.body, &issue.labels, issue.milestone.as_ref().map(|it| &it.id)).hash(&mut content);
        entries.push(FeedEntry {
            id: format!("edited:{repo}#{}:{}:{:x}", issue.number, issue.updated_at.0, content.finish()),
            at: issue.updated_at,
            by: None,
            what: Happening::TicketEdited { ticket },
        });
        Ok(entries)
    }

    fn replay<'a>(&self, issue: &Issue, history: &'a [Event]) -> Vec<(&'a Event, Happening)> {
        let (labels, key) = (self.labels(), self.project.key(issue.number));
        let sets_status = |deed: &Deed| match deed {
            Deed::Labeled(label) => matches!(labels.meaning(label), Meaning::Status(it) if !it.is_closed()),
            _ => false,
        };
        let names_agent =
            |deed: &Deed| matches!(deed, Deed::Labeled(label) if matches!(labels.meaning(label), Meaning::Agent(_)));
        let sets_holder = |deed: &Deed| names_agent(deed) || matches!(deed, Deed::Assigned(_));

        let (mut marks, mut told) = (Marks::NEW, Vec::new());
        let mut known = labels.standing(&marks);
        for (index, event) in history.iter().enumerate() {
            marks.apply(&event.deed);
            let (now, ticket) = (labels.standing(&marks), || key.clone());
            let gesture =
                history[index + 1..].iter().take_while(|it| it.by == event.by && it.at <= event.at + ONE_GESTURE);
            let is_half_of = |sets: &dyn Fn(&Deed) -> bool| {
                !sets(&event.deed) && !matches!(event.deed, Deed::Became(_)) && gesture.clone().any(|it| sets(&it.deed))
            };
            if now.status != known.status && !is_half_of(&sets_status) {
                let from = std::mem::replace(&mut known.status, now.status);
                told.push((event, Happening::moved(ticket(), from, now.status)));
            }
            // Putting an agent's label back on is how someone trusted vouches for a stranger's issue.
            if names_agent(&event.deed) || (now.assignee != known.assignee && !is_half_of(&sets_holder)) {
                known.assignee = now.assignee;
                told.push((event, Happening::TicketAssigned { ticket: ticket(), to: known.assignee.clone() }));
            }
            if let Deed::Commented(comment, body) = &event.deed {
                let (comment, body) = (comment.clone(), once::unmarked(body));
                told.push((event, Happening::TicketCommented { ticket: ticket(), comment, body }));
            }
        }
        told
    }
}
