//! Letting a person go.

use outstaff_core::ids::TicketKey;
use outstaff_core::team::{Person, System, staffing};
use outstaff_core::ticket::TicketFilter;
use outstaff_ports::{Acting, AdapterContext, PortResult, Registry};

/// Takes a person's access to their vault away, and as the team's first human takes their open tickets. `context` is
/// the office's, with the team that they are still on. It can be repeated.
pub async fn let_go(registry: &Registry, context: &AdapterContext, leaver: &Person) -> PortResult<Vec<TicketKey>> {
    if let Some(admin) = registry.vault_admin(context).await? {
        admin.dismiss(leaver).await?;
    }
    let (Some(login), Some(human)) = (leaver.identities.on(System::Tracker), context.team.humans().first()) else {
        return Ok(Vec::new());
    };
    let Some(tracker) = registry.workplace(&context.acting_as(Acting::Human(0))).await?.tracker else {
        return Ok(Vec::new());
    };
    let tickets = tracker.list(&TicketFilter { assignee: Some(login.clone()), ..TicketFilter::open() }).await?;
    for ticket in &tickets {
        tracker
            .edit(&ticket.key, &staffing::hand_over(leaver, ticket, human.identities.on(System::Tracker)), None)
            .await?;
    }
    Ok(tickets.into_iter().map(|ticket| ticket.key).collect())
}
