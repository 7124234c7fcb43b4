//! The adapter against a real Gitea.

mod faults;
mod people;
mod reviews;
mod run_tokens;
mod set_up;
mod stage;
mod vaults;

mod vcs {
    outstaff_ports::vcs_contract!(#[ignore = "needs Gitea"] with super::stage::Stage::for_contracts().await);
}

mod tracker {
    outstaff_ports::tracker_contract!(#[ignore = "needs Gitea"] with super::stage::Stage::new().await);
    outstaff_ports::contract_tests!(tracker, super::stage::Stage::new().await;
        #[ignore = "needs Gitea"] a_milestone_counts_its_tickets_and_closes);
}
