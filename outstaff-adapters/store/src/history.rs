//! Reading by key, and the history queries. Each goes through an index.

use std::collections::HashMap;

use outstaff_core::ids::{EventId, Subject};
use outstaff_core::ledger::LedgerEntry;
use outstaff_core::office::{Found, Lookup, TraceFilter};
use outstaff_core::pipeline::Trace;
use outstaff_database::{Database, unescaped};
use sea_orm::sea_query::ExprTrait as _;
use sea_orm::{ColumnTrait, DbErr, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};

use crate::tables::{journal, ledger, record, sequel, trace};
use crate::{CHUNK, from_json};

pub(crate) async fn look_up(database: &Database, lookup: &Lookup) -> Result<Found, DbErr> {
    let mut found = Found::default();
    for keys in lookup.records.chunks(CHUNK) {
        let rows = record::Entity::find().filter(record::Column::Key.is_in(keys.iter().map(ToString::to_string)));
        for row in rows.all(database).await? {
            found.records.push(from_json(&row.record)?);
        }
    }
    for events in lookup.events.chunks(CHUNK) {
        let judged = trace::Entity::find().filter(trace::Column::Event.is_in(events.iter().map(EventId::as_str)));
        let judged: Vec<String> = judged.select_only().column(trace::Column::Event).into_tuple().all(database).await?;
        found.events.extend(judged.into_iter().map(unescaped).map(EventId::from));
    }
    for &item in &lookup.journals {
        let entries = journal::Entity::find().filter(journal::Column::Item.eq(item.0.cast_signed()));
        let end = entries.order_by_desc(journal::Column::Position).limit(Lookup::JOURNAL_TAIL as u64);
        for row in end.all(database).await?.iter().rev() {
            found.journal.push((item, from_json(&row.record)?));
        }
    }
    Ok(found)
}

pub(crate) async fn trace(database: &Database, event: &EventId) -> Result<Option<Trace>, DbErr> {
    Ok(with_sequels(database, of_event(event)).await?.pop())
}

fn of_event(event: &EventId) -> Select<trace::Entity> {
    trace::Entity::find().filter(trace::Column::Event.eq(event.as_str()))
}

pub(crate) async fn traces(database: &Database, filter: &TraceFilter) -> Result<Vec<Trace>, DbErr> {
    let mut chosen = match &filter.about {
        None => trace::Entity::find(),
        Some(Subject::Ticket(key)) => trace::Entity::find()
            .filter(trace::Column::Ticket.eq(key.as_str()).or(trace::Column::Parent.eq(key.as_str()))),
        Some(other) => trace::Entity::find().filter(trace::Column::Subject.eq(other.to_string())),
    };
    if let Some(event) = &filter.before {
        let Some(last_seen) = of_event(event).one(database).await? else { return Ok(Vec::new()) };
        chosen = chosen.filter(trace::Column::Position.lt(last_seen.position));
    }
    if let Some(since) = filter.since {
        // Without a floor, the last page would go through every older trace in search of one more.
        let recent = trace::Entity::find().filter(trace::Column::At.gte(since.0)).select_only();
        let floor = recent.column_as(ColumnTrait::min(&trace::Column::Position), "floor").into_tuple::<Option<i64>>();
        let Some(floor) = floor.one(database).await?.flatten() else { return Ok(Vec::new()) };
        chosen = chosen.filter(trace::Column::Position.gte(floor)).filter(trace::Column::At.gte(since.0));
    }
    let limit = Ord::min(filter.limit, TraceFilter::MOST) as u64;
    with_sequels(database, chosen.order_by_desc(trace::Column::Position).limit(limit)).await
}

async fn with_sequels(database: &Database, chosen: Select<trace::Entity>) -> Result<Vec<Trace>, DbErr> {
    let rows = chosen.all(database).await?;
    let mut sequels: HashMap<String, Vec<_>> = HashMap::new();
    for chunk in rows.chunks(CHUNK) {
        let events = chunk.iter().map(|row| unescaped(row.event.clone()));
        let of_these = sequel::Entity::find().filter(sequel::Column::Event.is_in(events));
        for row in of_these.order_by_asc(sequel::Column::Position).all(database).await? {
            sequels.entry(row.event).or_default().push(from_json(&row.record)?);
        }
    }
    let whole = |row: trace::Model| {
        Ok(Trace { sequels: sequels.remove(&row.event).unwrap_or_default(), ..from_json(&row.record)? })
    };
    rows.into_iter().map(whole).collect()
}

pub(crate) async fn ledger(database: &Database, after: u64, limit: usize) -> Result<Vec<LedgerEntry>, DbErr> {
    let later = ledger::Entity::find().filter(ledger::Column::Number.gt(after.cast_signed()));
    // As tuples, since finding each column by its name would be much of the cost of reading a long ledger.
    let later = later.select_only().columns([ledger::Column::Number, ledger::Column::Body, ledger::Column::Hash]);
    let rows: Vec<(i64, _, _)> =
        later.order_by_asc(ledger::Column::Number).limit(limit as u64).into_tuple().all(database).await?;
    Ok(rows
        .into_iter()
        .map(|(number, body, hash)| LedgerEntry { number: number.cast_unsigned(), body: unescaped(body), hash })
        .collect())
}
