//! What people say: on tickets, pull requests and documents, and in chat.

use std::collections::BTreeMap;
use std::fmt;

use outstaff_core::ids::{ChannelId, Handle, Login, PrId};
use outstaff_core::ticket::Comment;
use outstaff_core::time::Timestamp;
use outstaff_database::unescaped;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::tables::{comment, reaction};
use super::{Once, Write, row_id};
use crate::fault::Outcome;
use crate::limits;

const EYES: &str = "eyes";

/// Where something was said.
#[derive(Clone, Copy)]
pub(crate) enum Topic<'a> {
    Ticket(i64),
    Conversation(&'a PrId),
    Reviews(&'a PrId),
    ReviewThreads(&'a PrId),
    Doc(i64),
    Chat(&'a ChannelId),
    Mail(&'a Handle),
}

impl fmt::Display for Topic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ticket(number) => write!(f, "ticket {number}"),
            Self::Conversation(pr) => write!(f, "conversation {pr}"),
            Self::Reviews(pr) => write!(f, "reviews {pr}"),
            Self::ReviewThreads(pr) => write!(f, "threads {pr}"),
            Self::Mail(to) => write!(f, "mail {to}"),
            Self::Doc(id) => write!(f, "doc {id}"),
            Self::Chat(channel) => write!(f, "chat {channel}"),
        }
    }
}

pub(crate) type Remark = comment::Model;

impl Remark {
    /// The remark that started its thread, which may be itself.
    pub(crate) fn root(&self) -> i64 {
        self.thread.unwrap_or(self.id)
    }

    /// What was said.
    pub(crate) fn words(&self) -> String {
        unescaped(self.body.clone())
    }

    /// What its topic keeps beside the words.
    pub(crate) fn detail<T: DeserializeOwned>(&self) -> Outcome<T> {
        Ok(serde_json::from_str(&self.detail)?)
    }
}

impl From<Remark> for Comment {
    fn from(remark: Remark) -> Self {
        let (id, body) = (remark.id.to_string().into(), remark.words());
        Self { id, author: remark.author.into(), body, at: Timestamp(remark.at) }
    }
}

impl Topic<'_> {
    pub(crate) fn remarks(self) -> Select<comment::Entity> {
        comment::Entity::find().filter(comment::Column::Topic.eq(self.to_string()))
    }

    pub(crate) async fn find(self, db: &impl ConnectionTrait, id: impl AsRef<str>) -> Outcome<Option<Remark>> {
        Ok(self.remarks().filter(comment::Column::Id.eq(row_id(id))).one(db).await?)
    }

    /// Everything, oldest first.
    pub(crate) async fn all(self, db: &impl ConnectionTrait) -> Outcome<Vec<Remark>> {
        Ok(self.remarks().order_by_asc(comment::Column::Id).all(db).await?)
    }

    /// At most the last `limit`, oldest first.
    pub(crate) async fn last(self, db: &impl ConnectionTrait, limit: usize) -> Outcome<Vec<Remark>> {
        latest(self.remarks(), db, limit).await
    }

    /// At most the last `limit` that are older than the remark `before`, oldest first: of all, or of one thread.
    pub(crate) async fn last_before(
        self,
        db: &impl ConnectionTrait,
        thread: Option<i64>,
        before: i64,
        limit: usize,
    ) -> Outcome<Vec<Remark>> {
        let remarks = match thread {
            Some(root) => {
                comment::Entity::find().filter(comment::Column::Id.eq(root).or(comment::Column::Thread.eq(root)))
            }
            None => self.remarks(),
        };
        latest(remarks.filter(comment::Column::Id.lt(before)), db, limit).await
    }

    /// Each thread's first remark with its replies, oldest first.
    pub(crate) async fn threads(self, db: &impl ConnectionTrait) -> Outcome<Vec<Vec<Remark>>> {
        let mut threads: BTreeMap<i64, Vec<Remark>> = BTreeMap::new();
        for remark in self.all(db).await? {
            threads.entry(remark.root()).or_default().push(remark);
        }
        Ok(threads.into_values().collect())
    }
}

async fn latest(remarks: Select<comment::Entity>, db: &impl ConnectionTrait, limit: usize) -> Outcome<Vec<Remark>> {
    let mut found = remarks.order_by_desc(comment::Column::Id).limit(limits::rows(limit)).all(db).await?;
    found.reverse();
    Ok(found)
}

pub(crate) async fn acknowledge(db: &impl ConnectionTrait, remark: &Remark, by: &Login) -> Outcome<()> {
    let row = reaction::ActiveModel { comment: Set(remark.id), emoji: Set(EYES.into()), login: Set(by.to_string()) };
    reaction::Entity::insert(row).on_conflict_do_nothing().exec_without_returning(db).await?;
    Ok(())
}

/// Who has acknowledged a remark.
pub(crate) async fn seen_by(db: &impl ConnectionTrait, remark: &Remark) -> Outcome<Vec<Login>> {
    let eyes = reaction::Entity::find()
        .filter(reaction::Column::Comment.eq(remark.id))
        .filter(reaction::Column::Emoji.eq(EYES))
        .order_by_asc(reaction::Column::Login);
    Ok(eyes.all(db).await?.into_iter().map(|row| row.login.into()).collect())
}

impl Write {
    pub(crate) async fn say(
        &self,
        topic: Topic<'_>,
        thread: Option<i64>,
        author: &Login,
        body: &str,
        detail: &impl Serialize,
    ) -> Outcome<Remark> {
        let row = comment::ActiveModel {
            id: NotSet,
            topic: Set(topic.to_string()),
            thread: Set(thread),
            author: Set(author.to_string()),
            at: Set(self.now.0),
            detail: Set(serde_json::to_string(detail)?),
            body: Set(body.to_owned()),
        };
        Ok(comment::Entity::insert(row).exec_with_returning(&self.db).await?)
    }

    /// The remark that this write made before, if it is a repeat. It was remembered by its id.
    pub(crate) async fn said_before(&self, once: &Once) -> Outcome<Option<Remark>> {
        let Some(id) = self.recall::<i64>(once).await? else { return Ok(None) };
        Ok(comment::Entity::find_by_id(id).one(&self.db).await?)
    }

    pub(crate) async fn set_detail(&self, remark: &Remark, detail: &impl Serialize) -> Outcome<()> {
        comment::Entity::update_many()
            .col_expr(comment::Column::Detail, Expr::value(serde_json::to_string(detail)?))
            .filter(comment::Column::Id.eq(remark.id))
            .exec(&self.db)
            .await?;
        Ok(())
    }
}
