//! Bringing a database up to date, and leaving a newer one alone.

use outstaff_ports::{PortError, PortResult};
use sea_orm_migration::MigratorTrait;

use crate::{Database, Location, failed_to};

pub(crate) async fn migrate<M: MigratorTrait>(database: &Database, name: &Location) -> PortResult<()> {
    if is_current::<M>(database, name).await? {
        return Ok(());
    }
    let upgrade = async {
        let transaction = database.begin_write().await?;
        M::up(&transaction.0, None).await?;
        transaction.commit().await
    };
    upgrade.await.map_err(failed_to(format!("upgrade {name}")))
}

/// Whether it has had every migration. It fails if it has had one that this version does not know.
pub(crate) async fn is_current<M: MigratorTrait>(database: &Database, name: &Location) -> PortResult<bool> {
    let known = M::migrations();
    let applied = M::get_migration_models(&database.0).await.map_err(failed_to(format!("read {name}")))?;
    if let Some(newer) = applied.iter().find(|done| known.iter().all(|step| step.name() != done.version)) {
        return Err(PortError::NotSetUp(format!(
            "A newer version of Outstaff wrote {name} (it has the migration `{}`), so this one left it as it is. \
             Upgrade Outstaff to open it.",
            newer.version
        )));
    }
    Ok(applied.len() == known.len())
}
