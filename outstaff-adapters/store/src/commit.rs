//! Taking hold of the store, and writing to it.

use std::collections::BTreeMap;

use outstaff_core::office::{Changes, Keep, Record};
use outstaff_database::{Database, Transaction, failed_to};
use outstaff_ports::{Commit, Epoch, PortError, PortResult};
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::{Expr, ExprTrait, OnConflict};
use sea_orm::{ActiveModelTrait, ColumnTrait, DbErr, EntityTrait, QueryFilter, QuerySelect, SqlErr};

use crate::tables::{ALWAYS, LIVE, holder, journal, ledger, record, sequel, trace};
use crate::{CHUNK, from_json, recall, to_json};

pub(crate) async fn load(database: &Database) -> Result<(Epoch, Vec<Record>), DbErr> {
    let transaction = database.begin_write().await?;
    holder::Entity::update_many()
        .col_expr(holder::Column::Epoch, Expr::col(holder::Column::Epoch).add(1))
        .col_expr(holder::Column::Commits, Expr::value(0))
        .exec(&transaction)
        .await?;
    let epoch = current_epoch(&transaction).await?;
    let live =
        record::Entity::find().filter(record::Column::KeptUntil.eq(LIVE)).select_only().column(record::Column::Record);
    let live: Vec<String> = live.into_tuple().all(&transaction).await?;
    let live = live.into_iter().map(|text| from_json(&text)).collect::<Result<_, _>>()?;
    transaction.commit().await?;
    Ok((epoch, live))
}

async fn current_epoch(transaction: &Transaction) -> Result<Epoch, DbErr> {
    let holder = holder::Entity::find().one(transaction).await?;
    holder
        .map(|holder| Epoch(holder.epoch.cast_unsigned()))
        .ok_or_else(|| DbErr::Type("no row in office_holder".into()))
}

pub(crate) async fn commit(database: &Database, commit: &Commit) -> PortResult<()> {
    let attempt = async {
        let transaction = database.begin_write().await?;
        let number = commit.number.cast_signed();
        let claimed = holder::Entity::update_many()
            .col_expr(holder::Column::Commits, Expr::value(number))
            .filter(holder::Column::Epoch.eq(commit.epoch.0.cast_signed()))
            .filter(holder::Column::Commits.lt(number))
            .exec(&transaction)
            .await?;
        if claimed.rows_affected == 0 {
            // Under our own epoch, this very commit has been made before.
            return current_epoch(&transaction).await;
        }
        write(&transaction, &commit.changes).await?;
        transaction.commit().await.map(|()| commit.epoch)
    };
    match attempt.await {
        Ok(epoch) if epoch == commit.epoch => Ok(()),
        Ok(_) => Err(PortError::Forbidden("Another office has taken over this store. Run only one at a time.".into())),
        Err(error) if matches!(error.sql_err(), Some(SqlErr::UniqueConstraintViolation(_))) => Err(PortError::Refused(
            format!("The store already has some of what was to be added to its history: {error}"),
        )),
        Err(error) => Err(failed_to("save the office's state")(error)),
    }
}

async fn write(transaction: &Transaction, changes: &Changes) -> Result<(), DbErr> {
    let Changes { put, remove, traces, sequels, journal, moments, concerns, ledger, forget_before } = changes;
    if let Some(before) = forget_before {
        record::Entity::delete_many()
            .filter(record::Column::KeptUntil.lt(Ord::min(before.0, ALWAYS)))
            .exec(transaction)
            .await?;
    }
    for keys in remove.chunks(CHUNK) {
        let keys = keys.iter().map(ToString::to_string);
        record::Entity::delete_many().filter(record::Column::Key.is_in(keys)).exec(transaction).await?;
    }
    let replace = OnConflict::column(record::Column::Key)
        .update_columns([record::Column::KeptUntil, record::Column::Record])
        .to_owned();
    // PostgreSQL lets one statement change a row only once.
    let put: BTreeMap<_, _> = put.iter().map(|kept| (kept.0.key().to_string(), kept)).collect();
    insert(transaction, &Vec::from_iter(put), Some(replace), |(key, (record, keep))| {
        let kept_until = match keep {
            Keep::Live => LIVE,
            Keep::Always => ALWAYS,
            Keep::Until(until) => Ord::min(until.0, ALWAYS),
        };
        Ok(record::ActiveModel { key: Set(key.clone()), kept_until: Set(kept_until), record: Set(to_json(record)?) })
    })
    .await?;
    insert(transaction, traces, None, |trace| {
        let subject = trace.event.what.subject();
        let ticket = trace.situation.ticket.as_ref().map(|ticket| &ticket.key).or(subject.ticket());
        Ok(trace::ActiveModel {
            position: NotSet,
            event: Set(trace.event.id.to_string()),
            at: Set(trace.event.at.0),
            ticket: Set(ticket.map(ToString::to_string)),
            parent: Set(trace.situation.parent().map(|parent| parent.key.to_string())),
            subject: Set(subject.to_string()),
            record: Set(to_json(trace)?),
        })
    })
    .await?;
    insert(transaction, sequels, None, |(event, at, sequel)| {
        Ok(sequel::ActiveModel {
            position: NotSet,
            event: Set(event.to_string()),
            record: Set(to_json(&(at, sequel))?),
        })
    })
    .await?;
    insert(transaction, journal, None, |(item, entry)| {
        Ok(journal::ActiveModel { position: NotSet, item: Set(item.0.cast_signed()), record: Set(to_json(entry)?) })
    })
    .await?;
    recall::add(transaction, moments, concerns).await?;
    insert(transaction, ledger, None, |entry| {
        let number = Set(entry.number.cast_signed());
        Ok(ledger::ActiveModel { number, hash: Set(entry.hash.clone()), body: Set(entry.body.clone()) })
    })
    .await
}

/// Inserts a row for each value, with as few statements as will hold them.
pub(crate) async fn insert<T: Sync, Row: ActiveModelTrait + Send>(
    transaction: &Transaction,
    values: &[T],
    on_conflict: Option<OnConflict>,
    row: impl Fn(&T) -> Result<Row, DbErr> + Send,
) -> Result<(), DbErr>
where
    <Row::Entity as EntityTrait>::Model: sea_orm::IntoActiveModel<Row>,
{
    for chunk in values.chunks(CHUNK) {
        let mut statement = Row::Entity::insert_many(chunk.iter().map(&row).collect::<Result<Vec<_>, _>>()?);
        if let Some(on_conflict) = &on_conflict {
            statement = statement.on_conflict(on_conflict.clone());
        }
        statement.exec_without_returning(transaction).await?;
    }
    Ok(())
}
