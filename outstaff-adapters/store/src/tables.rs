//! The tables as they are today. What is searched by has a column; the rest of a thing is one JSON `record`.

outstaff_database::tables! {
    /// The one row that says which office may commit, and how far it has.
    holder = "office_holder" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i64,
        pub epoch: i64,
        pub commits: i64,
    }

    /// The office's state, its outbox included.
    record = "office_records" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub key: String,
        pub kept_until: i64,
        pub record: String,
    }

    /// The events that were judged, in that order.
    trace = "office_traces" {
        #[sea_orm(primary_key)]
        pub position: i64,
        pub event: String,
        pub at: i64,
        pub ticket: Option<String>,
        pub parent: Option<String>,
        pub subject: String,
        pub record: String,
    }

    /// What was added to a trace later.
    sequel = "office_sequels" {
        #[sea_orm(primary_key)]
        pub position: i64,
        pub event: String,
        pub record: String,
    }

    journal = "office_journal" {
        #[sea_orm(primary_key)]
        pub position: i64,
        pub item: i64,
        pub record: String,
    }

    /// What agents can recall, in the order of recording.
    moment = "office_moments" {
        #[sea_orm(primary_key)]
        pub position: i64,
        pub at: i64,
        pub owner: Option<String>,
        pub item: Option<i64>,
        pub subject: String,
        pub who: Option<String>,
        pub text: String,
        pub record: String,
    }

    /// What each item refers to.
    concern = "office_concerns" {
        #[sea_orm(primary_key)]
        pub position: i64,
        pub person: String,
        pub item: i64,
        pub subject: String,
        /// Whether a search about anything else that the item refers to takes this in too.
        pub widens: bool,
    }

    /// Each agent's number in the full-text index.
    recaller = "office_recallers" {
        #[sea_orm(primary_key)]
        pub number: i64,
        pub person: String,
    }

    /// The one row that says up to which moment and concern the full-text index goes.
    mark = "office_recall_marks" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i64,
        pub moments: i64,
        pub concerns: i64,
    }

    ledger = "office_ledger" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub number: i64,
        pub hash: String,
        pub body: String,
    }
}

/// `kept_until` of a live record. One column, and so one index, tells what to load and what to forget.
pub(crate) const LIVE: i64 = i64::MAX;

/// `kept_until` of a record that is history for good.
pub(crate) const ALWAYS: i64 = i64::MAX - 1;
