//! What Outstaff itself costs, beside Paperclip on the same work: ten agents, the defaults, and no model.
//!
//! `bash .ci/run bench overhead` installs Paperclip and prints the figures; `--quick` after that takes small samples.
//! Under plain `cargo bench`, Outstaff runs alone. It needs Linux and bash. `docs/performance.md` has the method.

mod contender;
mod outstaff;
mod paperclip;

use std::time::Duration;

use contender::{Figures, Plan, measure};
use outstaff::Outstaff;
use outstaff_fixtures::network::isolated_program;
use paperclip::Paperclip;

const FULL: Plan =
    Plan { settle: Duration::from_secs(60), idle: Duration::from_secs(30), dispatched: 100, burst: 200, filed: 1000 };
const QUICK: Plan =
    Plan { settle: Duration::from_secs(1), idle: Duration::from_secs(2), dispatched: 20, burst: 100, filed: 500 };

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if !isolated_program() {
        return;
    }
    let plan = if std::env::args().any(|argument| argument == "--quick") { QUICK } else { FULL };
    let ours = measure(&mut Outstaff::new(), &plan).await;
    let theirs = match Paperclip::installed() {
        Some(mut peer) => measure(&mut peer, &plan).await,
        None => Figures::new(),
    };
    println!("{:44}{:>12}{:>12}{:>10}", "", "Outstaff", "Paperclip", "ratio");
    for (row, ours) in ours.iter().enumerate() {
        let beside = theirs.get(row).map(|theirs| format!("{theirs:>12}{:>9.1}x", ours.times_better_than(theirs)));
        println!("{:44}{ours:>12}{}", ours.name, beside.unwrap_or_default());
    }
}
