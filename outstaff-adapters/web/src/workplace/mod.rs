//! The built-in workplace for agents in other processes: each method of a port is `POST /workplace/<port>/<method>`.

mod adapter;
mod client;
mod methods;
mod server;

use outstaff_ports::GitCredentials;
use serde::{Deserialize, Serialize};

pub use adapter::RemoteWorkplace;
pub use server::{Admission, workplace_routes};

/// [`GitCredentials`] on the wire. They cannot be serialised themselves, so that none is stored by accident.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SentCredentials {
    username: String,
    password: String,
    author_name: String,
    author_email: String,
}

impl From<&GitCredentials> for SentCredentials {
    fn from(credentials: &GitCredentials) -> Self {
        let GitCredentials { username, password, author_name, author_email } = credentials.clone();
        Self { username, password: password.expose().to_owned(), author_name, author_email }
    }
}

impl From<SentCredentials> for GitCredentials {
    fn from(SentCredentials { username, password, author_name, author_email }: SentCredentials) -> Self {
        Self { username, password: password.into(), author_name, author_email }
    }
}
