//! Reading tickets.

use std::collections::BTreeMap;

use outstaff_core::ids::{PrId, TicketKey};
use outstaff_core::text::clip;
use outstaff_core::ticket::{Status, Ticket, TicketDetail, TicketFilter};
use outstaff_database::unescaped;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select};
use serde::{Deserialize, Serialize};

use crate::account::folded;
use crate::fault::{Outcome, not_found};
use crate::limits;
use crate::records::comments::Topic;
use crate::records::row_id;
use crate::records::tables::ticket::{Column, Entity};

/// All that is kept of a ticket but its texts and files. A link is kept at both of its ends.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) ticket: Ticket,
    pub(super) comments: usize,
    pub(super) prs: Vec<PrId>,
    pub(super) related: Vec<TicketKey>,
    pub(super) fields: BTreeMap<String, f64>,
}

impl Record {
    pub(super) fn new(ticket: Ticket) -> Self {
        Self { ticket, comments: 0, prs: Vec::new(), related: Vec::new(), fields: BTreeMap::new() }
    }

    pub(super) fn has_key(&self, key: &TicketKey) -> bool {
        self.ticket.key.as_str().eq_ignore_ascii_case(key.as_str())
    }
}

/// Numbers run on across every prefix that the team has used, so the number alone finds the row.
pub(super) fn number(key: &TicketKey) -> i64 {
    row_id(key.as_str().rsplit('-').next().unwrap_or_default())
}

pub(crate) async fn load(db: &impl ConnectionTrait, key: &TicketKey) -> Outcome<Record> {
    let record: Option<String> = records().filter(Column::Number.eq(number(key))).into_tuple().one(db).await?;
    parse(key, record.as_deref())
}

pub(super) async fn detail(db: &impl ConnectionTrait, key: &TicketKey, comments: usize) -> Outcome<TicketDetail> {
    let (record, body) = Entity::find_by_id(number(key)).one(db).await?.map(|row| (row.record, row.body)).unzip();
    let record = parse(key, record.as_deref())?;
    let comments = match comments.min(record.comments) {
        0 => Vec::new(),
        _ => Topic::Ticket(number(key)).last(db, comments).await?,
    };
    Ok(TicketDetail {
        ticket: record.ticket,
        body: unescaped(body.unwrap_or_default()),
        earlier_comments: record.comments.saturating_sub(comments.len()),
        comments: comments.into_iter().map(Into::into).collect(),
        prs: record.prs,
        related: record.related,
    })
}

pub(super) async fn list(db: &impl ConnectionTrait, filter: &TicketFilter) -> Outcome<Vec<Ticket>> {
    // Naming every status lets an index, which has the status before the number, give the newest without a sort of all.
    let statuses = if filter.statuses.is_empty() { Status::ALL } else { &filter.statuses };
    let found = records()
        .filter(Column::Status.is_in(statuses.iter().map(|status| status.as_str())))
        .apply_if(filter.assignee.as_ref(), |found, login| found.filter(Column::Assignee.eq(folded(login))))
        .apply_if(filter.milestone.as_ref(), |found, id| found.filter(Column::Milestone.eq(row_id(id))))
        .order_by_desc(Column::Number)
        .limit(filter.limit.map(limits::rows));
    let found: Vec<String> = found.into_tuple().all(db).await?;
    found.iter().map(|record| Ok(serde_json::from_str::<Record>(record)?.ticket)).collect()
}

fn records() -> Select<Entity> {
    Entity::find().select_only().column(Column::Record)
}

fn parse(key: &TicketKey, record: Option<&str>) -> Outcome<Record> {
    record.map(serde_json::from_str::<Record>).transpose()?.filter(|record| record.has_key(key)).ok_or_else(|| {
        not_found(format!("There is no ticket {}. `ost ticket list` shows the keys.", clip(key.as_str(), 80)))
    })
}
