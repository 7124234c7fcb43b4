//! The adapter against a fake Slack, and the fake against Slack's published types.

mod listening;
mod posting;
mod published_types;
mod set_up;

use outstaff_fixtures::chat::FakeSlack;
use outstaff_slack::SlackAdapter;

outstaff_fixtures::chat_seats!(FakeSlack, SlackAdapter);

mod contract {
    outstaff_ports::chat_contract!(super::Seats(super::FakeSlack::start()));
}
