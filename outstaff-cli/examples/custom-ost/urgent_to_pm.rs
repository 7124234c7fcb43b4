//! A policy in Rust, with its snapshot test.

use outstaff_core::event::EventType;
use outstaff_core::ids::PolicyId;
use outstaff_core::policies::{Case, Held, Policy, Requirement};
use outstaff_core::work::WorkKind;

pub(crate) struct UrgentToPm;

impl Policy for UrgentToPm {
    fn id(&self) -> PolicyId {
        "urgent_to_pm".into()
    }

    fn about(&self) -> &str {
        "An urgent ticket wakes the PM."
    }

    fn events(&self) -> &[EventType] {
        &[EventType::TicketCreated]
    }

    fn judge(&self, case: &mut Case<'_>) -> Held {
        let ticket = case.ticket()?;
        case.check("the ticket is urgent", ticket.priority == Some(1))?;
        let pm = case.find(Requirement::HasPm, case.pm_besides(None))?;
        case.wake(&pm.handle, WorkKind::Asked, "Decide who should take this now.");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use outstaff_core::pipeline::Pipeline;
    use outstaff_core::{scenario, team};

    use super::super::logbook::LogbookAdapter;
    use super::*;

    fn filing(ticket: &str) -> String {
        let registry = outstaff_adapters::stock_registry(None).with(LogbookAdapter::default());
        let file = include_str!("team.yaml");
        let team = team::check_with_policies(file, registry.descriptors(), &[UrgentToPm.id()], |_| None).team.unwrap();
        let pipeline = Pipeline::new(Arc::new(team)).with(Arc::new(UrgentToPm)).unwrap();
        let world = format!("world: {{ tickets: {{ ACME-1: {ticket} }} }}");
        let event = "event: { type: ticket.created, actor: ada, ticket: ACME-1 }";
        scenario::run(&pipeline, &format!("{world}\n{event}")).unwrap().trace.summary()
    }

    #[test]
    fn only_an_urgent_ticket_wakes_the_pm() {
        let tickets = ["{ priority: 1 }", "{ priority: 2 }", "{ priority: 1, labels: [triaged] }"];
        insta::assert_snapshot!(tickets.map(filing).join("\n"), @"
        ada filed ACME-1 → wake pia on ACME-1 (asked)
        ada filed ACME-1 → do nothing: no policy matched
        ada filed ACME-1 → do nothing: no policy matched
        ");
    }
}
