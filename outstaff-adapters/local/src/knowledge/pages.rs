//! Documents and their versions, none of which is ever overwritten.

use outstaff_core::adapter::PortKind;
use outstaff_core::doc::{Doc, DocEdit, DocSummary, NewDoc};
use outstaff_core::ids::{DocId, Login, OnceKey, TicketKey};
use outstaff_core::team::Team;
use outstaff_database::unescaped;
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::search;
use crate::fault::{Outcome, not_found, refused};
use crate::records::tables::{doc, doc_link, revision};
use crate::records::{Once, Records, Write, row_id};
use crate::tracker::tickets;
use crate::{limits, workplace};

pub(super) async fn summary(db: &impl ConnectionTrait, id: &DocId) -> Outcome<DocSummary> {
    let row = doc::Entity::find_by_id(row_id(id)).one(db).await?;
    let row = row.ok_or_else(|| not_found(format!("There is no document {id}. `ost doc search` shows their ids.")))?;
    Ok(serde_json::from_str(&row.record)?)
}

pub(super) async fn summaries(db: &impl ConnectionTrait, ids: Vec<i64>) -> Outcome<Vec<DocSummary>> {
    let mut found = Vec::new();
    for id in ids {
        found.push(summary(db, &id.to_string().into()).await?);
    }
    Ok(found)
}

pub(super) async fn load(db: &impl ConnectionTrait, id: &DocId, version: Option<u32>) -> Outcome<Doc> {
    let latest = summary(db, id).await?.version;
    let version = version.unwrap_or(latest);
    let row = revision::Entity::find_by_id((row_id(id), i64::from(version))).one(db).await?;
    let row = row.ok_or_else(|| not_found(format!("Document {id} has no version {version}, only 1 to {latest}.")))?;
    Ok(Doc { summary: serde_json::from_str(&row.record)?, body: unescaped(row.body) })
}

pub(super) async fn revisions(db: &impl ConnectionTrait, id: &DocId, limit: usize) -> Outcome<Vec<DocSummary>> {
    summary(db, id).await?;
    let records = revision::Entity::find()
        .select_only()
        .column(revision::Column::Record)
        .filter(revision::Column::Doc.eq(row_id(id)))
        .order_by_desc(revision::Column::Version)
        .limit(limits::rows(limit));
    let records: Vec<String> = records.into_tuple().all(db).await?;
    records.iter().map(|record| Ok(serde_json::from_str(record)?)).collect()
}

pub(super) async fn create(records: &Records, by: &Login, new: &NewDoc, once: Option<OnceKey>) -> Outcome<DocSummary> {
    let once = Once::new(by, "create a document", once);
    let write = records.write().await?;
    if let Some(id) = write.recall(&once).await? {
        return summary(&write.db, &id).await;
    }
    let parent = match &new.parent {
        Some(parent) => Some(summary(&write.db, parent).await?.id),
        None => None,
    };
    let last = doc::Entity::find().order_by_desc(doc::Column::Id).one(&write.db).await?.map_or(0, |row| row.id);
    let created = DocSummary {
        id: (last + 1).to_string().into(),
        title: new.title.clone(),
        url: None,
        parent,
        author: by.clone(),
        version: 1,
        updated_by: by.clone(),
        updated_at: write.now,
    };
    write.remember(&once, &created.id).await?;
    publish(write, created, &new.body).await
}

pub(super) async fn update(records: &Records, by: &Login, id: &DocId, edit: &DocEdit) -> Outcome<DocSummary> {
    let write = records.write().await?;
    let Doc { summary: now, body } = load(&write.db, id, None).await?;
    let (title, text) = (edit.title.as_ref().unwrap_or(&now.title), edit.body.as_ref().unwrap_or(&body));
    if (title, text) == (&now.title, &body) {
        return Ok(now);
    }
    if edit.based_on != now.version {
        return Err(refused(format!(
            "Document {id} is at version {} by {}, not {}. Read it again with `ost doc show {id}`, and make your \
             change to that.",
            now.version, now.updated_by, edit.based_on
        )));
    }
    let (updated_by, updated_at) = (by.clone(), write.after(now.updated_at));
    let next = DocSummary { title: title.clone(), version: now.version + 1, updated_by, updated_at, ..now.clone() };
    publish(write, next, text).await
}

async fn publish(write: Write, summary: DocSummary, body: &str) -> Outcome<DocSummary> {
    limits::title(&summary.title)?;
    limits::body(body)?;
    let (id, record) = (row_id(&summary.id), serde_json::to_string(&summary)?);
    let latest = doc::ActiveModel { id: Set(id), updated_at: Set(summary.updated_at.0), record: Set(record.clone()) };
    let replace =
        OnConflict::column(doc::Column::Id).update_columns([doc::Column::UpdatedAt, doc::Column::Record]).to_owned();
    doc::Entity::insert(latest).on_conflict(replace).exec_without_returning(&write.db).await?;
    let version = Set(summary.version.into());
    let revision = revision::ActiveModel { doc: Set(id), version, record: Set(record), body: Set(body.into()) };
    revision::Entity::insert(revision).exec_without_returning(&write.db).await?;
    search::index(&write, id, &summary.title, body).await?;
    write.commit().await?;
    Ok(summary)
}

pub(super) async fn link(db: &impl ConnectionTrait, team: &Team, id: &DocId, ticket: &TicketKey) -> Outcome<()> {
    summary(db, id).await?;
    if workplace::serves(team, PortKind::Tracker) {
        tickets::load(db, ticket).await?;
    }
    let row = doc_link::ActiveModel { ticket: Set(ticket.as_str().to_ascii_uppercase()), doc: Set(row_id(id)) };
    doc_link::Entity::insert(row).on_conflict_do_nothing().exec_without_returning(db).await?;
    Ok(())
}

pub(super) async fn linked(db: &impl ConnectionTrait, ticket: &TicketKey) -> Outcome<Vec<DocSummary>> {
    let links = doc_link::Entity::find()
        .filter(doc_link::Column::Ticket.eq(ticket.as_str().to_ascii_uppercase()))
        .order_by_asc(doc_link::Column::Doc);
    summaries(db, links.all(db).await?.into_iter().map(|link| link.doc).collect()).await
}
