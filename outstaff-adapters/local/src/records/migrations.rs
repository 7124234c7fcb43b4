//! How the tables came to be. A released migration is never changed: add another.

use outstaff_database::{NewTable, Schema};
use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, big_pk_auto, blob, boolean, integer, text, text_null};

/// The tables of the built-in workplace.
pub struct WorkplaceTables;

impl Schema for WorkplaceTables {
    const PREFIX: &'static str = "local_";
    // No ref that a row tells of moves before its movement is recorded.
    const GATE: &'static str = "local_movements";
}

impl MigratorTrait for WorkplaceTables {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(FirstTables)]
    }

    fn migration_table_name() -> DynIden {
        "local_migrations".into_iden()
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
            NewTable::new("local_feed", [big_pk_auto("position"), text("feed"), text("record")])
                .index(&["feed", "position"]),
            NewTable::new("local_answers", [text("once"), text("answer")]).key(&["once"]),
            NewTable::new("local_comments", [
                big_pk_auto("id"), text("topic"), big_integer_null("thread"), text("author"), big_integer("at"),
                text("detail"), text("body"),
            ])
                .index(&["topic", "id"])
                .index(&["thread", "id"]),
            NewTable::new("local_reactions", [big_integer("comment"), text("emoji"), text("login")])
                .key(&["comment", "emoji", "login"]),
            NewTable::new("local_tickets", [
                big_integer("number"), text("status"), text_null("assignee"), big_integer_null("milestone"),
                text("record"), text("body"),
            ])
                .key(&["number"])
                .index(&["status", "number"])
                .index(&["assignee", "status", "number"])
                .index(&["milestone", "status", "number"]),
            NewTable::new("local_milestones", [big_pk_auto("id"), boolean("closed"), text("title"), text("body")])
                .index(&["closed", "id"]),
            NewTable::new("local_attachments", [
                big_pk_auto("id"), big_integer("ticket"), text("name"), big_integer("size"), text("author"),
                big_integer("at"), blob("content"),
            ])
                .index(&["ticket", "id"]),
            NewTable::new("local_pull_requests", [
                text("repo"), big_integer("number"), text("state"), text("head_ref"), text("base_ref"),
                text("checked_commit"), boolean("merge_failing"), big_integer("updated_at"), text("record"),
            ])
                .key(&["repo", "number"])
                .index(&["repo", "state", "updated_at", "number"])
                .index(&["repo", "state", "head_ref"])
                .index(&["repo", "state", "base_ref"])
                .index(&["repo", "checked_commit"])
                .index(&["repo", "merge_failing"]),
            NewTable::new("local_movements", [text("repo"), text("record")]).key(&["repo"]),
            NewTable::new("local_check_runs", [
                big_pk_auto("id"), text("repo"), text("commit_id"), boolean("pending"), text("record"),
            ])
                .index(&["repo", "commit_id"])
                .index(&["pending", "id"]),
            NewTable::new("local_check_logs", [big_integer("run"), text("name"), text("log")]).key(&["run", "name"]),
            NewTable::new("local_docs", [big_integer("id"), big_integer("updated_at"), text("record")])
                .key(&["id"])
                .index(&["updated_at", "id"]),
            NewTable::new("local_doc_revisions", [
                big_integer("doc"), big_integer("version"), text("record"), text("body"),
            ])
                .key(&["doc", "version"]),
            NewTable::new("local_doc_words", [text("word"), big_integer("doc"), integer("weight")])
                .key(&["word", "doc"])
                .index(&["doc"]),
            NewTable::new("local_doc_links", [text("ticket"), big_integer("doc")]).key(&["ticket", "doc"]),
        ];
        for table in tables {
            table.create(manager).await?;
        }
        Ok(())
    }
}
