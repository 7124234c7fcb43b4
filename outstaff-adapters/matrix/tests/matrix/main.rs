//! The adapter against a real Synapse.

mod listening;
mod posting;

use outstaff_fixtures::chat::Synapse;
use outstaff_matrix::MatrixAdapter;

outstaff_fixtures::chat_seats!(Synapse, MatrixAdapter);

mod contract {
    outstaff_ports::chat_contract!(#[ignore = "needs Synapse"] with super::Seats(super::Synapse::accounts()));
}
