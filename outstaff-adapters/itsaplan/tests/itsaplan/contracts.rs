//! The suites that every adapter passes.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::ids::Login;
use outstaff_fixtures::itsaplan::Version;
use outstaff_ports::contract::workplace::{Accounts, Seat};
use outstaff_ports::{Knowledge, Tracker};
use serde_json::json;

use crate::bench::Bench;

/// With what an owner has to set up.
fn bench(version: Version) -> Bench {
    let bench = Bench::new(version);
    bench.fake.call("ada", "POST", "/projects/ACME/custom-fields", json!({ "name": "Cost", "fieldType": "number" }));
    bench.fake.plan().takes_any_file = true;
    bench.fake.plan().repositories =
        ["shop-front", "Shop"].map(|it| format!("https://git.example.test/acme/{it}")).into();
    bench
}

fn login(seat: Seat) -> Login {
    match seat {
        Seat::Office => "office",
        Seat::Human => "ada",
        Seat::Developer => "sam",
        Seat::Reviewer => "rae",
    }
    .into()
}

#[async_trait]
impl Accounts<dyn Tracker> for Bench {
    async fn port(&self, seat: Seat) -> Arc<dyn Tracker> {
        self.tracker(seat).await
    }

    fn login(&self, seat: Seat) -> Login {
        login(seat)
    }
}

#[async_trait]
impl Accounts<dyn Knowledge> for Bench {
    async fn port(&self, seat: Seat) -> Arc<dyn Knowledge> {
        self.knowledge(seat).await
    }

    fn login(&self, seat: Seat) -> Login {
        login(seat)
    }
}

mod early {
    use super::{Version, bench};

    outstaff_ports::tracker_contract!(bench(Version::Early));
    // It has no development links.
    outstaff_ports::contract_tests!(tracker, bench(Version::Early);
        a_milestone_counts_its_tickets_and_closes,
        an_attachment_reads_back_byte_for_byte,
    );
}

mod later {
    use super::{Version, bench};

    outstaff_ports::tracker_contract!(bench(Version::Later));
    outstaff_ports::tracker_extras_contract!(bench(Version::Later));
    outstaff_ports::knowledge_contract!(bench(Version::Later));
}
