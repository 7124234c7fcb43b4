//! Linking issues: by the host where it can, and else at the end of both descriptions.

use outstaff_ports::{PortError, PortResult};

use crate::description::Description;
use crate::{Change, Issue, IssueHost, IssueTracker, Relation};

/// The search for a circle reads no more issues than this.
const MOST_FOLLOWED: usize = 100;

impl Relation {
    pub(crate) fn inverse(self) -> Self {
        match self {
            Self::Parent => Self::Child,
            Self::Child => Self::Parent,
            Self::BlockedBy => Self::Blocks,
            Self::Blocks => Self::BlockedBy,
            Self::Related => Self::Related,
        }
    }
}

impl<Host: IssueHost> IssueTracker<Host> {
    /// Says whether that changed anything.
    pub(crate) async fn set_parent(&self, number: u64, parent: Option<u64>) -> PortResult<bool> {
        let former = self.linked(&self.issue(number).await?, Relation::Parent).await?;
        if let Some(parent) = parent {
            self.refuse_circle(number, Relation::Parent, parent).await?;
        }
        let mut changed = false;
        for &other in former.iter().filter(|&&other| Some(other) != parent) {
            changed |= self.write_link(number, Relation::Parent, other, false).await?;
        }
        if let Some(parent) = parent {
            changed |= self.write_link(number, Relation::Parent, parent, true).await?;
        }
        Ok(changed)
    }

    /// Says whether that changed anything.
    pub(crate) async fn set_link(&self, number: u64, relation: Relation, other: u64, linked: bool) -> PortResult<bool> {
        let (number, relation, other) =
            if relation == Relation::Blocks { (other, relation.inverse(), number) } else { (number, relation, other) };
        if linked {
            self.refuse_circle(number, relation, other).await?;
        }
        self.write_link(number, relation, other, linked).await
    }

    async fn refuse_circle(&self, number: u64, relation: Relation, other: u64) -> PortResult<()> {
        self.issue(other).await?;
        let (mut reached, mut next) = (vec![other], 0);
        while relation != Relation::Related && next < reached.len().min(MOST_FOLLOWED) {
            if let Some(issue) = self.host.issue(reached[next]).await? {
                let further = self.linked(&issue, relation).await?;
                reached.extend(further.into_iter().filter(|it| !reached.contains(it)).collect::<Vec<_>>());
            }
            next += 1;
        }
        if reached.contains(&number) {
            let (key, other) = (self.project.key(number), self.project.key(other));
            return Err(PortError::Refused(format!(
                "A link from {key} to {other} would lead back to {key} itself. Remove the other link, or name another ticket."
            )));
        }
        Ok(())
    }

    async fn write_link(&self, number: u64, relation: Relation, other: u64, linked: bool) -> PortResult<bool> {
        let issue = self.issue(number).await?;
        let is_hosted =
            issue.may_have.contains(&relation) && self.host.linked(number, relation).await?.contains(&other);
        if is_hosted && linked {
            return Ok(false);
        }
        if is_hosted || (linked && self.host.keeps(relation)) {
            let change = if linked { Change::Link(relation, other) } else { Change::Unlink(relation, other) };
            return self.host.change(number, change).await.map(|()| true);
        }
        let far = match self.host.issue(other).await? {
            Some(far) => self.note_link(&far, (relation.inverse(), number), linked).await?,
            None => false,
        };
        Ok(self.note_link(&issue, (relation, other), linked).await? | far)
    }

    async fn note_link(&self, issue: &Issue, link: (Relation, u64), linked: bool) -> PortResult<bool> {
        let mut description = Description::parse(&issue.body);
        let changed = if linked { description.links.insert(link) } else { description.links.remove(&link) };
        if changed {
            self.host.change(issue.number, Change::Body(&description.to_string())).await?;
        }
        Ok(changed)
    }
}
