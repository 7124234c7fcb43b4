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
    use outstaff_cli::Outstaff;
    use outstaff_core::scenario;

    use super::super::logbook::LogbookAdapter;
    use super::*;

    #[test]
    fn only_an_urgent_ticket_wakes_the_pm() {
        let outstaff = Outstaff::new().adapter(LogbookAdapter::default()).policy(UrgentToPm);
        let pipeline = outstaff.pipeline("examples/custom-ost/team.yaml").unwrap();
        let filing = |ticket| {
            let world = format!("world: {{ tickets: {{ ACME-1: {ticket} }} }}");
            let event = "event: { type: ticket.created, actor: ada }";
            scenario::run(&pipeline, &format!("{world}\n{event}")).unwrap().trace.summary()
        };
        let tickets = ["{ priority: 1 }", "{ priority: 2 }", "{ priority: 1, labels: [triaged] }"];
        insta::assert_snapshot!(tickets.map(filing).join("\n"), @"
        ada filed ACME-1 → wake pia on ACME-1 (asked)
        ada filed ACME-1 → do nothing: no policy matched
        ada filed ACME-1 → do nothing: no policy matched
        ");
    }
}
