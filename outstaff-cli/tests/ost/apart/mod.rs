//! `ost office` and `ost agent`, as separate processes.

mod connection;
mod environment;
pub(crate) mod stories;

use outstaff_fixtures::cluster::Cluster;
use serde_json::Value;

use crate::site;

#[test]
fn three_agents_work_through_an_office_in_another_process() {
    stories::the_whole_loop(&site());
}

#[test]
fn an_agent_with_an_empty_home_carries_on_from_the_journal() {
    stories::an_agent_is_replaced(&site());
}

#[test]
fn a_round_that_ends_while_the_office_is_down_counts_once() {
    stories::a_round_ends_in_an_outage(&site());
}

/// That of the office that was started last.
pub(crate) fn health_url(cluster: &Cluster) -> String {
    cluster.logged("listening").pop().unwrap()["health_url"].as_str().unwrap().to_owned()
}

/// Sends the request that `make` makes, and gives the answer's status and what it has of JSON.
pub(crate) fn ask(make: impl FnOnce(&reqwest::Client) -> reqwest::RequestBuilder) -> (u16, Value) {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let response = make(&client).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    })
}
