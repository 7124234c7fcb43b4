//! That the fake is in fact held to GitHub's schemas.

use outstaff_fixtures::github::FakeGitHub;
use serde_json::{Value, json};

#[test]
#[ignore = "needs Node.js and GitHub's schemas from npm, in OUTSTAFF_TEST_GITHUB_SCHEMAS"]
fn a_request_or_a_query_that_github_does_not_describe_is_a_fault() {
    let (github, token) = (FakeGitHub::start(), FakeGitHub::token("ada"));
    github.commit("shop", "one", "a.txt", "a");
    let pull = github.call("ada", "POST", "shop/pulls", json!({ "title": "One", "head": "one", "base": "main" }));
    assert!(pull["base"]["repo"]["archive_url"].is_string());
    assert_eq!(github.take_faults(), [""; 0]);

    let query =
        "query Threads($name: String!) { repository(owner: \"acme\", name: $name) { pullRequests { threads } } }";
    for (method, target, body, fault) in [
        ("GET", "/repos/acme/shop/pulls?sort=changed", Value::Null, "`sort` of GET"),
        ("GET", "/repos/acme/shop/pulls?since=2020", Value::Null, "has no parameter `since`"),
        ("PUT", "/repos/acme/shop/pulls/9/merge", json!({ "merge_method": "fast" }), "/merge_method"),
        ("GET", "/api/v3/repos/acme/shop/issues/1/sub_issues", Value::Null, "there is no operation"),
        (
            "POST",
            "/graphql",
            json!({ "query": query, "variables": { "name": "shop", "number": 1 } }),
            "Cannot query field",
        ),
    ] {
        github.attempt(&token, method, target, body);
        let faults = github.take_faults().join("\n");
        assert!(faults.contains(fault), "{target}: {faults}");
    }
}
