//! The tables as they are today.
//!
//! What is searched by has a column. The rest of a thing is one JSON `record`, so that one statement reads it whole.
//! Long texts come last in their rows, where a read that does not want them never reaches.

outstaff_database::tables! {
    /// The entries of every feed.
    entry = "local_feed" {
        #[sea_orm(primary_key)]
        pub position: i64,
        pub feed: String,
        pub record: String,
    }

    /// What writes that must not be repeated were answered.
    answer = "local_answers" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub once: String,
        pub answer: String,
    }

    comment = "local_comments" {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub topic: String,
        pub thread: Option<i64>,
        pub author: String,
        pub at: i64,
        pub detail: String,
        pub body: String,
    }

    reaction = "local_reactions" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub comment: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub emoji: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub login: String,
    }

    ticket = "local_tickets" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub number: i64,
        pub status: String,
        pub assignee: Option<String>,
        pub milestone: Option<i64>,
        pub record: String,
        pub body: String,
    }

    milestone = "local_milestones" {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub closed: bool,
        pub title: String,
        pub body: String,
    }

    attachment = "local_attachments" {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub ticket: i64,
        pub name: String,
        pub size: i64,
        pub author: String,
        pub at: i64,
        pub content: Vec<u8>,
    }

    pull = "local_pull_requests" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub repo: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub number: i64,
        pub state: String,
        pub head_ref: String,
        pub base_ref: String,
        /// The commit whose checks it shows: its head, or once it is merged its merge commit.
        pub checked_commit: String,
        pub merge_failing: bool,
        pub updated_at: i64,
        pub record: String,
    }

    /// Refs that are being moved, whose effects on pull requests are not recorded yet.
    movement = "local_movements" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub repo: String,
        pub record: String,
    }

    /// The checks on one commit.
    run = "local_check_runs" {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub repo: String,
        pub commit_id: String,
        pub pending: bool,
        pub record: String,
    }

    log = "local_check_logs" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub run: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub name: String,
        pub log: String,
    }

    /// Each document's latest version, without its text.
    doc = "local_docs" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i64,
        pub updated_at: i64,
        pub record: String,
    }

    revision = "local_doc_revisions" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub doc: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub version: i64,
        pub record: String,
        pub body: String,
    }

    /// The words of each document's latest version, for search.
    word = "local_doc_words" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub word: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub doc: i64,
        pub weight: i32,
    }

    doc_link = "local_doc_links" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub ticket: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub doc: i64,
    }
}
