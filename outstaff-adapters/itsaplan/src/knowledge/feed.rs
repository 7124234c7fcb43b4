//! New comments on documents. They are in no feed of the service's and have no webhook, so documents are read in turn.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use outstaff_core::event::{FeedEntry, Happening, Page};
use outstaff_core::ids::{Cursor, DocId};
use outstaff_core::team::{Member, System};
use outstaff_http::{Method, once};
use outstaff_issues::Windows;
use outstaff_ports::{PortError, PortResult};

use super::threads::Remark;
use super::{PlanKnowledge, pages};
use crate::project::Project;

/// Of the documents that a poll reads, so many are the latest that agents wrote. The rest have waited longest.
const READ_BY_A_POLL: usize = 25;
const FAVOURED: usize = 20;

/// The window of the list itself, from whose start a document that is new to it is read. No document has this id.
const LIST: u64 = 0;

/// How far behind the service's clock a reply's `Date` can be.
const DATE_LAG: Duration = Duration::from_secs(2);

impl PlanKnowledge {
    pub(super) async fn read_feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        let (mut windows, api) = (Windows::of(cursor.as_ref()), &self.member.api);
        let project = match self.project().await {
            Err(PortError::Unsupported(_)) => return Ok(windows.page()),
            project => project?,
        };
        let reply = api.send(api.in_project(Method::GET, "documents")).await?.accepted()?;
        let (mut pages, date): (Vec<pages::Page>, _) = (reply.json()?, self.member.sent_at(&reply));
        // Our own clock adds the milliseconds, as far as it agrees with the service's.
        let now = self.member.clock.now().clamp(date, date + DATE_LAG);

        let (start, listed) = (windows.start(&LIST), HashSet::<_>::from_iter(pages.iter().map(|page| page.id)));
        windows.retain(|id| *id == LIST || listed.contains(id));
        windows.advance(&LIST, now, Vec::new());
        for id in &listed {
            if windows.start(id).is_none() {
                windows.advance(id, start.unwrap_or(now), Vec::new());
            }
        }
        if start.is_some() {
            pages.sort_by_cached_key(|page| Reverse((self.is_an_agents(page, &project), page.updated_at)));
            let favoured = FAVOURED.min(pages.len());
            pages[favoured..].sort_by_key(|page| windows.polled(&page.id));
            for page in pages.iter().take(READ_BY_A_POLL) {
                windows.advance(&page.id, now, self.comments_on(page.id.to_string().into()).await?);
            }
        }
        Ok(windows.page())
    }

    fn is_an_agents(&self, page: &pages::Page, project: &Project) -> bool {
        let writers = [&page.created_by_user_id, &page.updated_by_user_id].map(|user| project.login(user.as_deref()));
        writers.iter().any(|login| matches!(self.member.team.member(System::Tracker, login), Some(Member::Agent(_))))
    }

    async fn comments_on(&self, doc: DocId) -> PortResult<Vec<FeedEntry>> {
        let all = match self.remarks(&doc).await {
            // It was deleted just now, or this version has documents but no comments.
            Err(PortError::NotFound(_) | PortError::Unsupported(_)) => return Ok(Vec::new()),
            all => all?,
        };
        let project = self.member.project_where(|it| all.iter().all(|remark| it.knows(&remark.author_id))).await?;
        let entry = |remark: &Remark| FeedEntry {
            id: remark.id.clone(),
            at: remark.created_at,
            by: project.account(remark.author_id.as_deref()),
            what: Happening::DocCommented {
                doc: doc.clone(),
                comment: remark.id.as_str().into(),
                body: once::unmarked(&remark.body),
                anchor_text: remark.anchor_text(&all),
            },
        };
        Ok(all.iter().map(entry).collect())
    }
}
