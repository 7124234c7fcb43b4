//! The adapter against a fake GitHub, which is held to GitHub's published schemas where those are installed.

mod addresses;
mod checks;
mod contracts;
mod credentials;
mod faults;
mod feeds;
mod labels;
mod quota;
mod schemas;
mod shared_login;
mod stage;
mod vaults;
mod webhooks;
