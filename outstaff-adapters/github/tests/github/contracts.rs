//! The suites of both ports.

mod with_apps {
    use crate::stage::Stage;

    outstaff_ports::vcs_contract!(Stage::new());
    outstaff_ports::tracker_contract!(Stage::new());
    outstaff_ports::contract_tests!(tracker, Stage::new(); a_milestone_counts_its_tickets_and_closes);
}

mod on_enterprise_server_with_personal_tokens {
    use crate::stage::Stage;

    outstaff_ports::tracker_contract!(Stage::enterprise());
    outstaff_ports::contract_tests!(vcs, Stage::enterprise();
        access_is_no_more_than_the_grant,
        a_pull_request_is_opened_once_and_shows_its_changes,
        the_office_only_reads_pull_requests,
        inline_comments_start_threads,
    );
}

/// Verdicts are left out: GitHub takes every pull request for the reviewer's own.
mod with_a_shared_login {
    use crate::stage::Stage;

    outstaff_ports::tracker_contract!(Stage::shared());
    outstaff_ports::contract_tests!(vcs, Stage::shared();
        access_is_no_more_than_the_grant,
        a_pull_request_is_opened_once_and_shows_its_changes,
        the_office_only_reads_pull_requests,
        a_stack_moves_down_when_its_base_merges,
    );
}
