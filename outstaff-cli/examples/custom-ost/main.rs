//! An `ost` that carries an adapter and a policy of its own. The `team.yaml` beside this file names both.
//!
//! `cargo run --example custom-ost -- policies --team outstaff-cli/examples/custom-ost`

mod logbook;
mod urgent_to_pm;

use std::process::ExitCode;

use logbook::LogbookAdapter;
use outstaff_cli::Outstaff;
use urgent_to_pm::UrgentToPm;

fn main() -> ExitCode {
    Outstaff::new().adapter(LogbookAdapter::default()).policy(UrgentToPm).main()
}
