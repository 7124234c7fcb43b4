//! Writing moments, and bringing the index up to them.

use outstaff_core::ids::Subject;
use outstaff_core::recall::{Concern, Moment};
use outstaff_database::Transaction;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ConnectionTrait, DbErr, EntityTrait};

use super::{MOMENT_BITS, dialect};
use crate::commit::insert;
use crate::tables::{concern, mark, moment};
use crate::{CHUNK, to_json};

/// The index is brought up to date by each search, and otherwise once in this many moments. Doing so at every commit
/// would slow each dispatch.
const BATCH: i64 = 256;

pub(crate) async fn create_index(database: &impl ConnectionTrait) -> Result<(), DbErr> {
    let index = dialect(database).create();
    let statements = format!("{index}; INSERT INTO office_recall_marks (id, moments, concerns) VALUES (1, 0, 0)");
    database.execute_unprepared(&statements).await.map(drop)
}

pub(crate) async fn add(to: &Transaction, moments: &[Moment], concerns: &[Concern]) -> Result<(), DbErr> {
    let known = OnConflict::columns([concern::Column::Item, concern::Column::Subject]).do_nothing().to_owned();
    insert(to, concerns, Some(known), |Concern { person, item, subject }| {
        Ok(concern::ActiveModel {
            position: NotSet,
            person: Set(person.to_string()),
            item: Set(item.0.cast_signed()),
            subject: Set(subject.to_string()),
            widens: Set(matches!(subject, Subject::Pr(_) | Subject::Doc(_) | Subject::Conversation(_))),
        })
    })
    .await?;
    let row = |it: &Moment| {
        Ok(moment::ActiveModel {
            position: NotSet,
            at: Set(it.at.0),
            owner: Set(it.owner.as_ref().map(ToString::to_string)),
            item: Set(it.item.map(|item| item.0.cast_signed())),
            subject: Set(it.subject.to_string()),
            who: Set(it.who.as_ref().map(|who| who.as_str().to_ascii_lowercase())),
            text: Set(it.text.clone()),
            record: Set(to_json(&Moment { text: String::new(), ..it.clone() })?),
        })
    };
    let mut fills_a_batch = false;
    for chunk in moments.chunks(CHUNK) {
        let rows = chunk.iter().map(row).collect::<Result<Vec<_>, DbErr>>()?;
        let last = moment::Entity::insert_many(rows).exec(to).await?.last_insert_id.unwrap_or_default();
        fills_a_batch |= last % BATCH < chunk.len() as i64;
    }
    if fills_a_batch { catch_up(to).await } else { Ok(()) }
}

/// Indexes the new moments for whoever may recall them, and the old ones for whoever has just come to.
pub(crate) async fn catch_up(transaction: &Transaction) -> Result<(), DbErr> {
    // As numbers in the statements, they let a planner see how little is new.
    let marks = mark::Entity::find().one(transaction).await?;
    let (moments, concerns) = marks.map_or((0, 0), |marks| (marks.moments, marks.concerns));
    let dialect = dialect(transaction);
    let (join, unindexed, (words, tags)) = (dialect.join(), dialect.unindexed(), dialect.entry());
    let statements = format!(
        "INSERT INTO office_recallers (person)
            SELECT person FROM (
                SELECT owner AS person FROM office_moments WHERE position > {moments} AND owner IS NOT NULL
                UNION ALL SELECT person FROM office_concerns WHERE position > {concerns}) seen
            WHERE person NOT IN (SELECT person FROM office_recallers) GROUP BY person;
        INSERT INTO office_recall (rowid, text, tags)
            SELECT (r.number << {MOMENT_BITS}) | m.position, {words}, {tags}
            FROM (
                SELECT owner AS person, position FROM office_moments WHERE position > {moments} AND owner IS NOT NULL
                UNION
                SELECT c.person, m.position FROM office_moments m {join} office_concerns c ON c.subject = m.subject
                WHERE m.position > {moments} AND {unindexed}m.owner IS NULL
                UNION
                SELECT c.person, m.position FROM office_concerns c {join} office_moments m ON m.subject = c.subject
                WHERE c.position > {concerns} AND m.owner IS NULL AND {unindexed}m.position <= {moments} AND NOT EXISTS (
                    SELECT 1 FROM office_concerns earlier
                    WHERE earlier.subject = c.subject AND earlier.person = c.person AND earlier.position < c.position)
            ) due
            {join} office_moments m ON m.position = due.position
            {join} office_recallers r ON r.person = due.person
            ORDER BY 1;
        UPDATE office_recall_marks SET
            moments = (SELECT coalesce(max(position), 0) FROM office_moments),
            concerns = (SELECT coalesce(max(position), 0) FROM office_concerns)"
    );
    transaction.execute_unprepared(&statements).await.map(drop)
}
