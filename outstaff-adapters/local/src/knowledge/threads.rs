//! Discussions about documents. Every comment keeps its thread's anchor as its detail.

use outstaff_core::doc::DocThread;
use outstaff_core::event::Happening;
use outstaff_core::ids::{CommentId, DocId, Login, OnceKey};
use outstaff_core::ticket::Comment;
use sea_orm::ConnectionTrait;

use super::pages;
use crate::fault::{Outcome, not_found, refused};
use crate::limits;
use crate::records::comments::{Remark, Topic};
use crate::records::{Feed, Once, Records, row_id};

/// Where a comment goes.
pub(super) enum Position<'a> {
    /// At the start of a thread about a passage, or about the whole document.
    On(Option<String>),
    /// In the thread of this comment.
    After(&'a CommentId),
}

pub(super) async fn list(db: &impl ConnectionTrait, id: &DocId) -> Outcome<Vec<DocThread>> {
    pages::summary(db, id).await?;
    let thread = |remarks: Vec<Remark>| {
        Ok(DocThread { anchor_text: remarks[0].detail()?, comments: remarks.into_iter().map(Into::into).collect() })
    };
    Topic::Doc(row_id(id)).threads(db).await?.into_iter().map(thread).collect()
}

pub(super) async fn add(
    records: &Records,
    by: &Login,
    id: &DocId,
    position: Position<'_>,
    body: &str,
    once: Option<OnceKey>,
) -> Outcome<Comment> {
    limits::remark(body)?;
    let topic = Topic::Doc(row_id(id));
    let once = Once::new(by, topic, once);
    let mut write = records.write().await?;
    if let Some(earlier) = write.said_before(&once).await? {
        return Ok(earlier.into());
    }
    let doc = pages::load(&write.db, id, None).await?;
    let (root, anchor_text) = match position {
        Position::On(Some(passage)) if !doc.body.contains(&passage) => {
            return Err(refused(format!(
                "Document {id} does not have that passage. Quote it exactly from `ost doc show {id}`, or leave it out."
            )));
        }
        Position::On(passage) => (None, passage),
        Position::After(comment) => {
            let answered = topic.find(&write.db, comment).await?.ok_or_else(|| {
                not_found(format!("Document {id} has no comment {comment}. `ost doc comments {id}` shows them."))
            })?;
            (Some(answered.root()), answered.detail()?)
        }
    };
    let remark = write.say(topic, root, by, body, &anchor_text).await?;
    write.remember(&once, &remark.id).await?;
    let said = Comment::from(remark);
    let what =
        Happening::DocCommented { doc: doc.summary.id, comment: said.id.clone(), body: body.into(), anchor_text };
    write.announce(Feed::Knowledge, Some(by), what)?;
    write.commit().await?;
    Ok(said)
}
