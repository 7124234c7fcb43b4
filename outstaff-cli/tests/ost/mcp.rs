//! MCP both ways: the team's `mcp_servers` in a round, and `ost mcp` for a human's assistant.

use std::fs::File;

use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Ran, Site, person, round};
use serde_json::{Value, json};

use crate::site;

pub(crate) const TOKEN: &str = "made-up-token-for-designs";

/// An entry of `mcp_servers`, whose secret is then set.
pub(crate) fn designs(site: &mut Site) -> Value {
    site.env.insert("DESIGNS_TOKEN", TOKEN.into());
    json!({
        "command": "sh",
        "args": ["-c", include_str!("../../../fixtures/mcp-server.sh")],
        "env": { "SHARED": site.path("shared"), "TOKEN": { "secret": "DESIGNS_TOKEN" } },
        "deny": "delete_*",
    })
}

#[test]
fn a_server_is_for_those_who_are_granted_it_and_its_secret_for_nobody() {
    let mut site = site();
    site.commit("log-variables", "env; cat \"/proc/$(cat \"$SHARED/server.pid\")/environ\"; true\n");
    let mut sam = person("sam", "developer");
    sam["mcp_servers"] = json!(["designs", "broken"]);
    let call = |tool: &str| json!({ "call": { "tool": tool, "with": { "name": "Checkout" } } });
    let log = json!({ "run": r#"sh log-variables > "$SHARED/variables" 2>&1"# });
    let servers = json!({ "designs": designs(&mut site), "broken": { "command": "false" } });
    site.team(
        json!({ "people": [sam, person("kim", "developer")], "mcp_servers": servers, "policies": { "retry": { "max_failures": 1 } } }),
        json!([{ "steps": [call("designs__get_design"), call("designs__get_design_2"), log, call("designs__delete_design")] }]),
    );
    let _up = site.up();
    for person in ["sam", "kim"] {
        site.until_ticket(&site.file("Look at the design", person), "blocked", "ada");
    }

    let calls = site.read("shared/server.calls");
    let [first, second] = Vec::from_iter(calls.lines())[..] else { panic!("{calls}") };
    assert!(first.starts_with(TOKEN) && first.contains(r#""get.design""#), "{calls}");
    assert!(second.contains(r#""get design""#), "names that come out alike are told apart: {calls}");
    let told = site.run(&["transcript", "w1"]).succeeded();
    assert!(told.contains("It is blue, says ***.") && told.contains("The round goes without its tools."), "{told}");
    let variables = site.read("shared/variables");
    assert!(variables.contains("OUTSTAFF_ITEM") && !(variables + &told + &site.read("up.log")).contains(TOKEN));
    assert!(!is_running(&site.read("shared/server.pid")));
}

/// The answers of one `ost mcp` to these lines.
fn converse(site: &Site, lines: &[String]) -> Vec<Value> {
    site.write("requests", lines.join("\n"));
    let printed = Ran::of(site.ost_command(&["mcp"]).stdin(File::open(site.path("requests")).unwrap())).succeeded();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn request(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
}

/// Whether a tool failed, and what it said.
fn call(site: &Site, tool: &str, arguments: Value) -> (bool, String) {
    let result =
        &converse(site, &[request("tools/call", json!({ "name": tool, "arguments": arguments }))])[0]["result"];
    (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().to_owned())
}

#[test]
fn a_humans_assistant_files_reviews_and_asks_why() {
    let site = site();
    site.team(json!({}), json!([round(json!({ "kind": "assigned" }), &[OPEN_A_PULL_REQUEST])]));
    let greeting = [
        request("initialize", json!({ "protocolVersion": "2025-06-18" })),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }).to_string(),
        "not JSON".to_owned(),
        "x".repeat(5 << 20),
        request("tools/list", json!({})),
    ];
    let [greeted, garbled, huge, listed] = &converse(&site, &greeting)[..] else {
        panic!("a notification has no answer")
    };
    assert_eq!(greeted["result"]["protocolVersion"], "2025-06-18");
    assert_eq!([&garbled["error"]["code"], &huge["error"]["code"]], [-32700, -32700]);
    let has = |name| listed["result"]["tools"].as_array().unwrap().iter().filter(|it| it["name"] == name).count();
    assert_eq!(["pr_review", "explain", "work_tell", "handback", "ticket_attach"].map(has), [1, 1, 1, 0, 0]);
    assert!(matches!(call(&site, "status", json!({})), (true, why) if why.contains("ost up")));

    let _up = site.up();
    assert!(call(&site, "ticket_create", json!({ "title": "Say hi", "assignee": "sam" })).1.contains("ACME-1"));
    site.until_ticket("ACME-1", "review", "ada");
    assert!(call(&site, "pr_diff", json!({ "number": 1 })).1.contains("+ACME-1"));
    assert!(!call(&site, "pr_review", json!({ "number": 1, "approve": true })).0);
    assert!(site.run(&["pr", "conversation", "1"]).succeeded().contains("ada"));
    assert!(matches!(call(&site, "explain", json!({ "what": "ACME-1" })), (false, why) if why.contains("sam")));
    assert!(call(&site, "work_show", json!({ "item": "w1" })).1.starts_with("w1 of sam is done"));
    assert!(call(&site, "work_show", json!({ "item": 7 })).0);
}
