//! `ost milestone`.

use outstaff_core::failure::Failure;
use outstaff_core::ticket::{MilestoneDetail, TicketFilter};
use outstaff_core::verbs::{Answer, MilestoneClose, MilestoneCreate, MilestoneList, MilestoneShow, answers};

use super::Caller;

const TICKETS_SHOWN: usize = 200;

impl Caller<'_> {
    /// The milestone with this id, or else the open one with this title.
    pub(super) async fn milestone(&self, named: &str) -> Result<MilestoneDetail, Failure> {
        let (tracker, named) = (self.tracker()?, named.trim());
        match tracker.milestone(&named.into()).await {
            Err(error) if !error.is_outage() => {
                let mut open = tracker.milestones(false).await?.into_iter();
                open.find(|it| it.milestone.title.to_lowercase() == named.to_lowercase()).ok_or_else(|| error.into())
            }
            found => Ok(found?),
        }
    }

    pub(super) async fn milestone_list(&self, options: MilestoneList) -> Result<Answer, Failure> {
        Ok(answers::milestone_list(&self.tracker()?.milestones(options.all).await?))
    }

    pub(super) async fn milestone_show(&self, options: MilestoneShow) -> Result<Answer, Failure> {
        let detail = self.milestone(&options.milestone).await?;
        let milestone = Some(detail.milestone.id.clone());
        let filter = TicketFilter { milestone, limit: Some(TICKETS_SHOWN), ..TicketFilter::default() };
        Ok(answers::milestone_show(&detail, &self.tracker()?.list(&filter).await?))
    }

    pub(super) async fn milestone_create(&self, options: MilestoneCreate) -> Result<Answer, Failure> {
        let created = self.tracker()?.create_milestone(options.title.trim(), &options.body.unwrap_or_default()).await?;
        Ok(answers::milestone_changed("Created", &created))
    }

    pub(super) async fn milestone_close(&self, options: MilestoneClose) -> Result<Answer, Failure> {
        let id = self.milestone(&options.milestone).await?.milestone.id;
        Ok(answers::milestone_changed("Closed", &self.tracker()?.close_milestone(&id).await?))
    }
}
