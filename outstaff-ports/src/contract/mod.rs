//! One suite per port, which every adapter of that port must pass.
//!
//! A suite is a module of `pub async fn` cases that each borrow a harness, and a macro that turns them into tests in
//! the adapter's own test binary.

pub mod chat;
pub mod knowledge;
pub mod mail;
pub mod recall;
pub mod runtime;

pub mod store;
pub mod tracker;
pub mod vaults;
pub mod vcs;
pub mod workplace;

/// Declares one `#[tokio::test]` per case of a suite, each with a new harness from the expression, which may `.await`.
///
/// `contract_tests!(tracker, MyHarness::start().await; files_tickets, lists_tickets)`
#[macro_export]
macro_rules! contract_tests {
    ($suite:ident, $harness:expr; $($(#[$attribute:meta])* $case:ident),+ $(,)?) => {$(
        #[$crate::tokio::test(crate = "::outstaff_ports::tokio")]
        $(#[$attribute])*
        async fn $case() {
            let harness = $harness;
            $crate::contract::$suite::$case(&harness).await;
        }
    )+};
}
