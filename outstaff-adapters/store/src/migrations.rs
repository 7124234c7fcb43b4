//! How the tables came to be. A released migration is never changed: add another.

use outstaff_database::{NewTable, Schema};
use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, big_pk_auto, boolean, text, text_null, text_uniq};

/// The tables of the office's store.
pub struct OfficeTables;

impl Schema for OfficeTables {
    const PREFIX: &'static str = "office_";
    const GATE: &'static str = "office_holder";
    const DERIVED: &'static [&'static str] = &["office_recall", "office_recall_marks", "office_recallers"];
}

impl MigratorTrait for OfficeTables {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(FirstTables), Box::new(Recall)]
    }

    fn migration_table_name() -> DynIden {
        "office_migrations".into_iden()
    }
}

struct FirstTables;

impl MigrationName for FirstTables {
    fn name(&self) -> &str {
        "0001_first_tables"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for FirstTables {
    #[rustfmt::skip]
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let tables = [
            NewTable::new("office_holder", [big_integer("id"), big_integer("epoch"), big_integer("commits")]).key(&["id"]),
            NewTable::new("office_records", [text("key"), big_integer("kept_until"), text("record")])
                .key(&["key"])
                .index(&["kept_until"]),
            NewTable::new("office_traces", [
                big_pk_auto("position"), text_uniq("event"), big_integer("at"), text_null("ticket"), text_null("parent"),
                text("subject"), text("record"),
            ])
                .index(&["at", "position"])
                .index(&["ticket", "position"])
                .index(&["parent", "position"])
                .index(&["subject", "position"]),
            NewTable::new("office_sequels", [big_pk_auto("position"), text("event"), text("record")])
                .index(&["event", "position"]),
            NewTable::new("office_journal", [big_pk_auto("position"), big_integer("item"), text("record")])
                .index(&["item", "position"]),
            NewTable::new("office_ledger", [big_integer("number"), text("hash"), text("body")]).key(&["number"]),
        ];
        for table in tables {
            table.create(manager).await?;
        }
        let nobody_yet = Query::insert()
            .into_table("office_holder")
            .columns(["id", "epoch", "commits"])
            .values_panic([1.into(), 0.into(), 0.into()])
            .take();
        manager.exec_stmt(nobody_yet).await
    }
}

struct Recall;

impl MigrationName for Recall {
    fn name(&self) -> &str {
        "0002_recall"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Recall {
    #[rustfmt::skip]
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let tables = [
            NewTable::new("office_moments", [
                big_pk_auto("position"), big_integer("at"), text_null("owner"), big_integer_null("item"), text("subject"),
                text_null("who"), text("text"), text("record"),
            ])
                .index(&["at"])
                .index(&["subject", "owner"]),
            NewTable::new("office_concerns", [
                big_pk_auto("position"), text("person"), big_integer("item"), text("subject"), boolean("widens"),
            ])
                .unique(&["item", "subject"])
                .index(&["subject", "person", "position"]),
            NewTable::new("office_recallers", [big_pk_auto("number"), text_uniq("person")]),
            NewTable::new("office_recall_marks", [big_integer("id"), big_integer("moments"), big_integer("concerns")])
                .key(&["id"]),
        ];
        for table in tables {
            table.create(manager).await?;
        }
        crate::recall::create_index(manager.get_connection()).await
    }
}
