//! The real `ost`, run as a user runs it.

mod apart;
mod api;
mod architecture;
mod artifacts;
mod backups;
mod bad_input;
mod catalog;
mod chat;
mod commands;
mod cost;
mod crashes;
mod dashboard;
mod demo;
mod deploy;
mod doctor;
mod e2e_chat;
mod e2e_claude;
mod e2e_gitea;
mod e2e_github;
mod e2e_itsaplan;
mod e2e_kubernetes;
mod e2e_postgres;
mod e2e_standby;
mod embedding;
mod examples;
mod faults;
mod guarantees;
mod ledger;
mod limits;
mod link;
mod mail;
mod main_loop;
mod manual;
mod mcp;
mod rounds;
mod runtimes;
mod sandbox;
mod saved_files;
mod schedules;
mod schema;
mod services;
mod setup;
mod slack_manifest;
mod staffing;
mod steering;
mod teamwork;
mod vaults;
mod vaults_outside;
mod verbs;
mod verify;

use outstaff_fixtures::site::Site;

const OST: &str = env!("CARGO_BIN_EXE_ost");

/// A machine with a project that has no team file yet.
fn site() -> Site {
    Site::new(OST)
}
