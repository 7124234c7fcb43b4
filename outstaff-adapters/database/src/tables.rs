//! Declaring tables: for a migration, and for queries.

use sea_orm::DbBackend;
use sea_orm_migration::prelude::*;

/// Declares a module with a SeaORM entity for each `name = "table" { fields }`.
#[macro_export]
macro_rules! tables {
    ($($(#[doc = $doc:literal])* $module:ident = $name:tt { $($fields:tt)* })+) => {$(
        $(#[doc = $doc])*
        #[allow(unreachable_pub, reason = "the derived items are public, and name the model")]
        pub(crate) mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, DeriveEntityModel)]
            #[sea_orm(table_name = $name)]
            pub struct Model { $($fields)* }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    )+};
}

/// A table for a migration to create.
#[must_use]
pub struct NewTable {
    name: &'static str,
    table: TableCreateStatement,
    columns: Vec<ColumnDef>,
    indexes: Vec<IndexCreateStatement>,
}

impl NewTable {
    /// A table with these columns.
    pub fn new(name: &'static str, columns: impl IntoIterator<Item = ColumnDef>) -> Self {
        let table = Table::create().table(name).take();
        Self { name, table, columns: columns.into_iter().collect(), indexes: Vec::new() }
    }

    /// Makes these columns its primary key.
    pub fn key(mut self, columns: &[&'static str]) -> Self {
        self.table.primary_key(&mut over(columns));
        self
    }

    /// Adds an index over these columns.
    pub fn index(mut self, columns: &[&'static str]) -> Self {
        let name = format!("{}_by_{}", self.name, columns.join("_"));
        self.indexes.push(over(columns).name(name).table(self.name).take());
        self
    }

    /// Adds an index over these columns, in which no two rows may be alike.
    pub fn unique(self, columns: &[&'static str]) -> Self {
        let mut table = self.index(columns);
        table.indexes.last_mut().map(IndexCreateStatement::unique);
        table
    }

    /// Creates it, with its indexes.
    pub async fn create(mut self, manager: &SchemaManager<'_>) -> Result<(), DbErr> {
        let is_postgres = manager.get_database_backend() == DbBackend::Postgres;
        for mut column in self.columns {
            if is_postgres && matches!(column.get_column_type(), Some(ColumnType::Text)) {
                // Texts compare by their bytes, as in SQLite, whatever the server's language.
                column.extra(r#"COLLATE "C""#);
            }
            self.table.col(column);
        }
        manager.create_table(self.table).await?;
        for index in self.indexes {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn over(columns: &[&'static str]) -> IndexCreateStatement {
    let mut index = Index::create();
    for &column in columns {
        index.col(column);
    }
    index
}
