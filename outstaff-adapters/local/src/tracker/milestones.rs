//! Milestones.

use outstaff_core::ids::MilestoneId;
use outstaff_core::ticket::{Milestone, MilestoneDetail, Status};
use outstaff_database::unescaped;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use crate::fault::{Outcome, not_found};
use crate::limits;
use crate::records::tables::milestone::{ActiveModel, Column, Entity, Model};
use crate::records::tables::ticket;
use crate::records::{Records, row_id};

pub(super) async fn create(records: &Records, title: &str, body: &str) -> Outcome<MilestoneDetail> {
    limits::title(title)?;
    limits::body(body)?;
    let write = records.write().await?;
    let same = Entity::find().filter(Column::Closed.eq(false)).filter(Column::Title.eq(title));
    let row = match same.one(&write.db).await? {
        Some(row) => row,
        None => {
            let row = ActiveModel { id: NotSet, closed: Set(false), title: Set(title.into()), body: Set(body.into()) };
            Entity::insert(row).exec_with_returning(&write.db).await?
        }
    };
    write.commit().await?;
    with_progress(&records.db, row).await
}

pub(super) async fn list(db: &impl ConnectionTrait, with_closed: bool) -> Outcome<Vec<MilestoneDetail>> {
    let rows = Entity::find().filter(Column::Closed.is_in([false, with_closed])).order_by_asc(Column::Id);
    let mut found = Vec::new();
    for row in rows.all(db).await? {
        found.push(with_progress(db, row).await?);
    }
    Ok(found)
}

pub(super) async fn show(db: &impl ConnectionTrait, id: &MilestoneId) -> Outcome<MilestoneDetail> {
    with_progress(db, load(db, id).await?).await
}

pub(super) async fn close(db: &impl ConnectionTrait, id: &MilestoneId) -> Outcome<MilestoneDetail> {
    Entity::update_many()
        .col_expr(Column::Closed, Expr::value(true))
        .filter(Column::Id.eq(row_id(id)))
        .exec(db)
        .await?;
    show(db, id).await
}

/// A milestone as its tickets name it.
pub(super) async fn named(db: &impl ConnectionTrait, id: Option<&MilestoneId>) -> Outcome<Option<Milestone>> {
    let Some(id) = id else { return Ok(None) };
    Ok(Some(name(&load(db, id).await?)))
}

fn name(row: &Model) -> Milestone {
    Milestone { id: row.id.to_string().into(), title: unescaped(row.title.clone()) }
}

async fn load(db: &impl ConnectionTrait, id: &MilestoneId) -> Outcome<Model> {
    let row = Entity::find_by_id(row_id(id)).one(db).await?;
    row.ok_or_else(|| not_found(format!("There is no milestone {id}. `ost milestone list` shows their ids.")))
}

async fn with_progress(db: &impl ConnectionTrait, row: Model) -> Outcome<MilestoneDetail> {
    let by_status = ticket::Entity::find()
        .select_only()
        .column(ticket::Column::Status)
        .expr(ticket::Column::Number.count())
        .filter(ticket::Column::Milestone.eq(row.id))
        .group_by(ticket::Column::Status);
    let by_status: Vec<(String, i64)> = by_status.into_tuple().all(db).await?;
    let count = |closed| {
        let counted = by_status.iter().filter(|(status, _)| status.parse().is_ok_and(Status::is_closed) == closed);
        counted.map(|(_, count)| count.unsigned_abs()).sum()
    };
    Ok(MilestoneDetail {
        milestone: name(&row),
        body: unescaped(row.body),
        closed: row.closed,
        open_tickets: count(false),
        closed_tickets: count(true),
    })
}
