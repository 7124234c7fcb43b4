//! Usage, budgets, webhooks and metrics.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use outstaff_fixtures::loopback;
use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, gate};
use reqwest::Method;
use serde_json::{Value, json};

use crate::api::Api;
use crate::site;

#[test]
fn e2e_budget() {
    let site = site();
    let steps = json!([
        { "run": "echo tried >> draft.txt" },
        { "spend": { "input": 1000, "usd": 0.85 } },
        { "spend": { "output": 200, "usd": 0.25 } },
        { "run": gate("finish") },
        { "run": format!(r#"cp draft.txt "$SHARED" && {OPEN_A_PULL_REQUEST}"#) },
    ]);
    let with_budget = |day| site.team(json!({ "budgets": { "day": day } }), json!([{ "steps": steps }]));
    with_budget(1);
    let up = site.up();
    let key = site.file("Say hi", "sam");

    let said = site.until("the requester is told", || {
        site.ost(&["ticket", "show", &key])["comments"][0]["body"].as_str().map(str::to_owned)
    });
    assert!(said.starts_with("I have stopped work on ACME-1") && said.contains("$1.10 of $1.00"), "{said}");
    assert!(site.read("shared/finish.reached").lines().all(|shell| !is_running(shell)));
    site.until("Ada is warned", || {
        site.ost(&["chat", "sam", "--history"]).to_string().contains("85% used").then_some(())
    });

    up.kill();
    let _up = site.up();
    let status = site.ost(&["status"]);
    assert_eq!(status["people"][0]["next"]["hold"]["why"], "budget");
    assert_eq!(status["waiting"]["budgets"][0]["held"], 1);
    assert!(site.run(&["status"]).succeeded().contains("raise `budgets.day` in the team file"));
    assert!(site.run(&["work"]).succeeded().contains("daily budget is used up"));
    assert_eq!(site.rounds(), [""; 0]);

    site.write("shared/finish", "");
    with_budget(5);
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.read("shared/draft.txt"), "tried\ntried\n", "the first round's work is kept");
    assert_eq!(site.ost(&["usage", &key])["total"]["costMicroUsd"], 2_200_000);
    assert_eq!(site.ost(&["status"])["waiting"]["budgets"], json!([]));
}

#[test]
fn usage_shows_in_commands_routes_and_metrics() {
    let site = site();
    let steps = json!([
        { "spend": { "input": 12_000, "output": 800, "usd": 0.40 } },
        { "spend": { "model": "claude-haiku-4-5", "input": 1_000_000 } },
        { "spend": { "model": "a \"new\" one", "cache_read": 50 } },
        { "run": OPEN_A_PULL_REQUEST },
    ]);
    site.team(json!({ "budgets": { "month": 1.5, "people": { "sam": { "day": 9 } } } }), json!([{ "steps": steps }]));
    let up = site.up();
    let key = site.file("Say hi", "sam");
    site.until_ticket(&key, "review", "ada");

    let today = site.ost(&["usage", "--days", "1"])["days"][0]["of"].as_str().unwrap().to_owned();
    let told = [&["usage"][..], &["usage", "acme-1"], &["usage", "ACME-9"]].map(|args| site.run(args).succeeded());
    insta::assert_snapshot!(told.join("\n\n---\n\n").replace(&today, "YYYY-MM-DD"));
    assert!(site.run(&["status"]).succeeded().contains("The team's monthly budget is 93% used"));
    assert!(site.run(&["work", "show", "w1"]).succeeded().contains("1,012,850 tokens, $1.40 + unknown"));
    assert!(site.refused(&["usage", "--days", "400"]).starts_with("usage.period"));

    let mut api = Api::of(&up);
    let get = |path| api.call(Method::GET, path, String::new());
    assert_eq!(get("/api/ticket_usage?key=ACME-1").1, site.ost(&["usage", "ACME-1"]));
    assert_eq!(get("/api/item?id=w1").1["runs"][0]["usage"][2]["costMicroUsd"], Value::Null);
    assert_eq!(get("/api/usage?days=2&until=2020-03-01").1["days"][0]["of"], "2020-02-29");
    assert_eq!(get("/api/usage?until=yesterday").0, 400);

    let (status, metrics) = api.text("/metrics");
    assert_eq!(status, 200);
    for line in [
        r#"outstaff_cost_usd{person="sam",model="made-up"} 0.4"#,
        r#"outstaff_unpriced_tokens{person="sam",model="a \"new\" one"} 50.0"#,
        r#"outstaff_budget_spent_usd{span="month",person=""} 1.4"#,
        r#"outstaff_needs_human{what="ticket"} 1.0"#,
        r#"outstaff_agent_connected{person="sam"} 1.0"#,
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in\n{metrics}");
    }
    assert!(!metrics.contains(r#"outstaff_cost_usd{person="sam",model="a "#), "an unknown cost is no zero");
    api.token = "another".into();
    assert_eq!(api.text("/metrics").0, 401);
}

#[test]
fn a_webhook_gets_a_signed_call_again_after_a_crash() {
    let (calls, is_up) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
    let receive = {
        let (calls, is_up) = (calls.clone(), is_up.clone());
        async move |headers: HeaderMap, body: String| {
            let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_owned()));
            calls.lock().unwrap().push((headers.collect::<HashMap<_, _>>(), body));
            if is_up.load(Ordering::SeqCst) { StatusCode::NO_CONTENT } else { StatusCode::BAD_GATEWAY }
        }
    };
    let (address, _serving) = loopback::serve(axum::Router::new().route("/private-path", axum::routing::post(receive)));
    let site = site();
    let webhook = json!({ "url": format!("http://{address}/private-path"), "secret": "HOOK_KEY" });
    site.team(json!({ "notify": { "webhooks": [webhook] } }), json!([{ "steps": [{ "run": OPEN_A_PULL_REQUEST }] }]));
    let failing = |why| site.until(why, || site.run(&["status"]).succeeded().contains(why).then_some(()));

    let up = site.up();
    site.file("Say \"hi\"", "sam");
    failing("The secret HOOK_KEY, which signs the call, is not set.");
    assert!(calls.lock().unwrap().is_empty(), "nothing goes out unsigned");
    site.write("secrets/HOOK_KEY", format!("whsec_{}", BASE64_STANDARD.encode("a made-up key")));
    up.kill();
    let up = site.up();
    failing("127.0.0.1 answered 502 Bad Gateway.");
    let (_, page) = Api::of(&up).text("/health");
    assert!(page.contains("answered 502 Bad Gateway") && !page.contains("All is well"), "{page}");
    up.kill();
    is_up.store(true, Ordering::SeqCst);
    let _up = site.up();
    site.until("the call is taken", || (site.ost(&["status"])["health"]["owedCalls"] == 0).then_some(()));

    let calls = calls.lock().unwrap();
    let sent: Value = serde_json::from_str(&calls[0].1).unwrap();
    assert_eq!([&sent["type"], &sent["text"]], ["ticket.review", "ACME-1 waits for review: Say \"hi\""]);
    assert_eq!(sent["data"]["prs"], json!(["shop#1"]));
    assert!(calls.len() >= 2 && !site.read("up.log").contains("private-path"));
    for (headers, body) in calls.iter() {
        assert_eq!((body, sent["id"].as_str()), (&calls[0].1, Some(headers["webhook-id"].as_str())));
        let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
        let signature = BASE64_STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap()).unwrap();
        let mac = Hmac::<sha2::Sha256>::new_from_slice(b"a made-up key").unwrap();
        mac.chain_update(signed).verify_slice(&signature).unwrap();
    }
}
