//! Searching one agent's history.

use std::cmp::Reverse;

use outstaff_core::ids::{Handle, Subject};
use outstaff_core::recall::{Moment, RecallQuery};
use outstaff_core::time::Timestamp;
use outstaff_database::{Database, Transaction, unescaped};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DbErr, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Statement, Value,
};

use super::index::catch_up;
use super::{MOMENT_BITS, Tag, dialect};
use crate::from_json;
use crate::tables::{concern, moment, recaller};

/// `about` goes through this many of the agent's latest items that refer to the subject, and this many of the things
/// that those refer to.
const MOST_RELATED: u64 = 100;

pub(crate) async fn search(database: &Database, person: &Handle, query: &RecallQuery) -> Result<Vec<Moment>, DbErr> {
    let transaction = database.begin_write().await?;
    catch_up(&transaction).await?;
    let rows = matching(&transaction, person, query).await?;
    transaction.commit().await?;
    let moment = |row: moment::Model| Ok(Moment { text: unescaped(row.text), ..from_json(&row.record)? });
    let mut moments = rows.into_iter().map(moment).collect::<Result<Vec<_>, DbErr>>()?;
    moments.sort_by_key(|moment| Reverse(moment.at));
    Ok(moments)
}

async fn matching(db: &Transaction, person: &Handle, query: &RecallQuery) -> Result<Vec<moment::Model>, DbErr> {
    let recaller = recaller::Entity::find().filter(recaller::Column::Person.eq(person.as_str())).one(db).await?;
    let (Some(recaller), Some(first)) = (recaller, first_since(db, query.since).await?) else { return Ok(Vec::new()) };
    let places = match &query.about {
        Some(subject) => related(db, person, subject).await?,
        None => Vec::new(),
    };
    let who = query.with.iter().map(|who| (Tag::Who, who.as_str().to_ascii_lowercase())).collect();
    let dialect = dialect(db);
    let (start, size) = (recaller.number << MOMENT_BITS, 1i64 << MOMENT_BITS);
    let since = query.since.map_or(i64::MIN, |since| since.0);
    let limit = Ord::min(query.limit, RecallQuery::MOST) as i64;
    let mut values = Vec::from([start, start + first, start + size, since, limit].map(Value::from));
    let choices = Vec::from_iter([who, places].into_iter().filter(|tags: &Vec<_>| !tags.is_empty()));
    let meets = dialect.condition(&query.terms, &choices, &mut values);
    let join = dialect.join();
    let sql = format!(
        "SELECT m.* FROM office_recall {join} office_moments m ON m.position = office_recall.rowid - $1
        WHERE {meets} AND office_recall.rowid >= $2 AND office_recall.rowid < $3 AND m.at >= $4
        ORDER BY office_recall.rowid DESC LIMIT $5"
    );
    moment::Entity::find()
        .from_raw_sql(Statement::from_sql_and_values(db.get_database_backend(), sql, values))
        .all(db)
        .await
}

/// A position that no moment from `since` on comes before; `None` if there is no such moment.
async fn first_since(db: &Transaction, since: Option<Timestamp>) -> Result<Option<i64>, DbErr> {
    /// Moments are recorded nearly in the order of their times, so the first recorded is among the earliest so many.
    const NEARLY: u64 = 2000;

    let Some(since) = since else { return Ok(Some(0)) };
    let earliest = moment::Entity::find().filter(moment::Column::At.gte(since.0)).order_by_asc(moment::Column::At);
    let positions = earliest.select_only().column(moment::Column::Position).limit(NEARLY).into_tuple::<i64>();
    Ok(positions.all(db).await?.into_iter().min())
}

/// The tags of a subject, of the agent's items that refer to it, and of what else but tickets those refer to.
async fn related(db: &Transaction, person: &Handle, subject: &Subject) -> Result<Vec<(Tag, String)>, DbErr> {
    let latest = || concern::Entity::find().order_by_desc(concern::Column::Position);
    let own = latest().filter(concern::Column::Subject.eq(subject.to_string()));
    let own = own.filter(concern::Column::Person.eq(person.as_str())).limit(MOST_RELATED).all(db).await?;
    let items = own.iter().map(|row| row.item);
    let beside = latest().filter(concern::Column::Item.is_in(items.clone())).filter(concern::Column::Widens.eq(true));
    let beside = beside.limit(MOST_RELATED).all(db).await?;
    let subjects = beside.into_iter().map(|row| unescaped(row.subject)).chain([subject.to_string()]);
    let mut tags: Vec<_> =
        subjects.map(|it| (Tag::Subject, it)).chain(items.map(|it| (Tag::Item, it.to_string()))).collect();
    tags.sort();
    tags.dedup();
    Ok(tags)
}
