//! An adapter's tables, as the database itself describes them. So what a later migration adds is copied too.

use std::collections::BTreeMap;

use outstaff_ports::PortResult;
use sea_orm::{ConnectionTrait, DbErr};
use sea_orm_migration::MigratorTrait;

use crate::{Connection, Location, failed_to, versions};

/// The tables of one adapter.
pub trait Schema: MigratorTrait {
    /// What each table's name starts with.
    const PREFIX: &'static str;
    /// The table that is written to before anything changes that a backup must find at rest. Its rows alone are not
    /// yet anyone's work.
    const GATE: &'static str;
    /// The tables that the adapter makes again from the others. They are not copied.
    const DERIVED: &'static [&'static str] = &[];
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Integer,
    Boolean,
    Bytes,
    Text,
}

pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Whether PostgreSQL numbers it from a sequence.
    pub(crate) is_counted: bool,
}

/// Each table's columns.
pub(crate) type Layout = BTreeMap<String, Vec<Column>>;

/// Whether the adapter has stored anything there. It creates and changes nothing, and fails if a newer version wrote
/// the tables.
pub async fn is_filled<S: Schema>(location: &Location) -> PortResult<bool> {
    if matches!(location, Location::File(path) if !path.exists()) {
        return Ok(false);
    }
    let database = location.connect().await?;
    let look = async {
        let unreadable = || failed_to(format!("read {location}"));
        let layout = layout::<S, _>(&database).await.map_err(unreadable())?;
        if layout.is_empty() {
            return Ok(false);
        }
        versions::is_current::<S>(&database, location).await?;
        has_rows::<S, _>(&database, &layout).await.map_err(unreadable())
    };
    let is_filled = look.await;
    database.close().await.ok();
    is_filled
}

pub(crate) async fn has_rows<S: Schema, C: ConnectionTrait>(
    db: &Connection<C>,
    tables: &Layout,
) -> Result<bool, DbErr> {
    for table in tables.keys().filter(|&table| table != S::GATE) {
        if !db.rows(format!(r#"SELECT 1 FROM "{table}" LIMIT 1"#)).await?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) async fn layout<S: Schema, C: ConnectionTrait>(db: &Connection<C>) -> Result<Layout, DbErr> {
    let columns = if db.is_postgres() {
        "SELECT table_name::text, column_name::text, data_type::text, is_identity = 'YES'
        FROM information_schema.columns WHERE table_schema = current_schema() ORDER BY ordinal_position"
    } else {
        "SELECT t.name, c.name, lower(c.type), 0 FROM pragma_table_list t, pragma_table_info(t.name) c
        WHERE t.type = 'table' ORDER BY c.cid"
    };
    let mut layout = Layout::new();
    for row in db.rows(columns).await? {
        let (table, name, declared, is_counted): (String, String, String, bool) = row.try_get_many_by_index()?;
        let kind = match declared.as_str() {
            "integer" | "bigint" => Kind::Integer,
            "boolean" => Kind::Boolean,
            "blob" | "bytea" => Kind::Bytes,
            _ => Kind::Text,
        };
        layout.entry(table).or_default().push(Column { name, kind, is_counted });
    }
    let migrations = S::migration_table_name().to_string();
    layout.retain(|table, _| {
        table.starts_with(S::PREFIX) && *table != migrations && !S::DERIVED.contains(&table.as_str())
    });
    Ok(layout)
}
