//! Opening the office's store and the workplace's tables, if they and the state directory have one history.

use std::sync::Arc;

use outstaff_adapters::local::OpenTables;
use outstaff_adapters::store::Location;
use outstaff_core::event::Source;
use outstaff_core::failure::Failure;
use outstaff_core::office::{Lookup, Record, RecordKey};
use outstaff_core::team::Team;
use outstaff_ports::{AdapterContext, Store};

use super::office_store::OfficeStore;
use crate::databases::{Databases, incomplete};
use crate::state::StateDir;

/// `hosts` is the store of a program that embeds the team.
pub(super) async fn open(
    databases: &Databases,
    hosts: Option<Arc<dyn Store>>,
    state: &StateDir,
    context: &AdapterContext,
) -> Result<(OfficeStore, OpenTables), Failure> {
    let (store, tables) = tokio::try_join!(
        OfficeStore::open(hosts, &databases.office),
        OpenTables::at(&databases.workplace, context.clock.clone())
    )?;
    if let Err(failure) = check(&store, &tables, databases, state, &context.team).await {
        tokio::join!(store.close(), tables.close());
        return Err(failure);
    }
    Ok((store, tables))
}

async fn check(
    store: &OfficeStore,
    tables: &OpenTables,
    databases: &Databases,
    state: &StateDir,
    team: &Team,
) -> Result<(), Failure> {
    let mut records = vec![RecordKey::Books];
    records.extend([Source::Tracker, Source::Vcs, Source::Knowledge].map(RecordKey::Bookmark));
    records.extend(team.people.iter().map(|person| RecordKey::Inbox(person.handle.clone())));
    let found = store.port().look_up(&Lookup { records, ..Lookup::default() }).await?.records;

    // It would number its work from one again, on top of the old transcripts and worktrees.
    let should_last = matches!(store, OfficeStore::Ours(_)) && !matches!(databases.office, Location::Memory);
    if should_last && found.is_empty() && state.has_worked() {
        return Err(incomplete(format_args!("{} is empty", databases.office)));
    }

    // It would skip new events, or take them for ones that it has judged.
    let cursors = Vec::from_iter(found.into_iter().filter_map(|record| match record {
        Record::Bookmark(mark) => Some((mark.adapter, mark.cursor)),
        Record::Inbox(mark) => Some((mark.adapter, mark.cursor)),
        _ => None,
    }));
    if !tables.have_reached(&cursors).await? {
        let workplace = &databases.workplace;
        return Err(incomplete(format_args!(
            "{workplace} is older than the office's store, which has read events that it lacks"
        )));
    }
    Ok(())
}
