//! Files on tickets. They are in the database, so that they commit and are backed up with everything else.

use outstaff_core::ids::{AttachmentId, Login, OnceKey, TicketKey};
use outstaff_core::ticket::Attachment;
use outstaff_core::time::Timestamp;
use outstaff_database::unescaped;
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};

use super::desk::Desk;
use super::tickets::{self, number};
use crate::fault::{Outcome, not_found, refused};
use crate::limits::{self, ATTACHMENT_BYTES, MIB};
use crate::records::tables::attachment::{ActiveModel, Column, Entity};
use crate::records::{Once, Records, row_id};

pub(super) async fn attach(
    records: &Records,
    by: &Login,
    key: &TicketKey,
    name: &str,
    content: Vec<u8>,
    once: Option<OnceKey>,
) -> Outcome<Attachment> {
    limits::name("file's name", name)?;
    // Whoever saves the file will use its name as a path.
    if name.contains(['/', '\\']) || name.contains(char::is_control) || matches!(name, "." | "..") {
        return Err(refused(format!("{name:?} is not a plain file name. Give the name without its folder.")));
    }
    if content.len() > ATTACHMENT_BYTES {
        let limit = ATTACHMENT_BYTES / MIB;
        return Err(refused(format!("{name} is larger than the limit of {limit} MiB. Compress it, or link to it.")));
    }
    let once = Once::new(by, format_args!("attach to ticket {}", number(key)), once);
    let mut desk = Desk::new(records.write().await?);
    desk.change(key).await?;
    if let Some(earlier) = desk.write.recall(&once).await? {
        return Ok(earlier);
    }
    let (size, at) = (content.len() as i64, desk.write.now.0);
    let row = ActiveModel {
        id: NotSet,
        ticket: Set(number(key)),
        name: Set(name.into()),
        size: Set(size),
        author: Set(by.to_string()),
        at: Set(at),
        content: Set(content),
    };
    let id = Entity::insert(row).exec(&desk.write.db).await?.last_insert_id;
    let attachment = described((id, name.into(), size, by.to_string(), at));
    desk.write.remember(&once, &attachment).await?;
    desk.commit().await?;
    Ok(attachment)
}

pub(super) async fn list(db: &impl ConnectionTrait, key: &TicketKey) -> Outcome<Vec<Attachment>> {
    let columns = [Column::Id, Column::Name, Column::Size, Column::Author, Column::At];
    let rows = on_ticket(db, key).await?.columns(columns).order_by_asc(Column::Id);
    Ok(rows.into_tuple().all(db).await?.into_iter().map(described).collect())
}

pub(super) async fn content(db: &impl ConnectionTrait, key: &TicketKey, id: &AttachmentId) -> Outcome<Vec<u8>> {
    let row = on_ticket(db, key).await?.column(Column::Content).filter(Column::Id.eq(row_id(id)));
    let content = row.into_tuple().one(db).await?;
    content.ok_or_else(|| not_found(format!("{key} has no attachment {id}. `ost ticket show {key}` lists them.")))
}

async fn on_ticket(db: &impl ConnectionTrait, key: &TicketKey) -> Outcome<Select<Entity>> {
    tickets::load(db, key).await?;
    Ok(Entity::find().select_only().filter(Column::Ticket.eq(number(key))))
}

fn described((id, name, size, author, at): (i64, String, i64, String, i64)) -> Attachment {
    Attachment {
        id: id.to_string().into(),
        name: unescaped(name),
        size: size.unsigned_abs(),
        author: author.into(),
        at: Timestamp(at),
    }
}
