//! Who may connect, and what they may reach.

use std::process::Stdio;

use outstaff_adapters::web::WebSocketLink;
use outstaff_core::protocol::{AgentMessage, AgentToken, FRAME_LIMIT, Frame, OfficeMessage, VERSION};
use outstaff_fixtures::cluster::{API_TOKEN, Cluster, token_of};
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Ran, person, round};
use outstaff_ports::OfficeLink;
use serde_json::{Value, json};

use super::ask;
use crate::site;

#[test]
fn an_agent_that_is_refused_or_replaced_ends_and_says_why() {
    let site = site();
    site.team(json!({ "people": [person("sam", "developer"), person("kim", "developer")] }), json!([]));
    let cluster = Cluster::new(&site, &["sam"]);
    let _office = cluster.office();
    let refusal = |handle: &str, name: &str, value: &str| {
        let ran = Ran::of(cluster.agent_command(handle, handle).env(name, value));
        assert_eq!(ran.code, Some(1), "{ran:#?}");
        serde_json::from_str::<Value>(ran.out.lines().last().unwrap()).unwrap()["code"].take()
    };
    assert_eq!(refusal("sam", "OUTSTAFF_AGENT_TOKEN", "guess"), "protocol.unauthorized");
    assert_eq!(refusal("kim", "OUTSTAFF_AGENT_TOKEN", &token_of("sam")), "protocol.unauthorized");
    assert_eq!(refusal("sam", "OUTSTAFF_AGENT_TOKEN", ""), "env.missing");
    assert_eq!(refusal("sam", "OUTSTAFF_OFFICE_URL", "office:8080"), "not_set_up");
    assert_eq!(refusal("sam", "OUTSTAFF_AGENT_HOME", site.path("homes").to_str().unwrap()), "agent.home");
    assert!(site.read("up.log").contains("kim cannot connect, since the secret OUTSTAFF_AGENT_TOKEN_KIM is not set"));
    let astray =
        cluster.spawn(cluster.agent_command("sam", "sam").env("OUTSTAFF_OFFICE_URL", cluster.agent_url() + "s"));
    site.until("it says what to check", || site.read("up.log").contains("that the URL ends in `/agent`").then_some(()));
    assert!(astray.terminate().success());

    let mut first = cluster.agent("sam");
    site.write("homes/second/secrets/OUTSTAFF_AGENT_TOKEN", token_of("sam"));
    let _second =
        cluster.start(cluster.agent_command("sam", "second").env("OUTSTAFF_AGENT_TOKEN", "the file comes first"));
    assert_eq!(site.until("the first has ended", || first.ended()).code(), Some(1));
    assert_eq!(cluster.logged("failed")[0]["code"], "agent.replaced");
}

#[test]
fn the_workplace_serves_an_agent_as_itself_and_no_further() {
    let site = site();
    let mut kim = person("kim", "developer");
    kim["repos"]["shop"] = "read".into();
    site.team(json!({ "people": [person("sam", "developer"), kim], "integrations": { "chat": null } }), json!([]));
    let cluster = Cluster::new(&site, &["sam", "kim"]);
    let office = cluster.office();
    let call = |handle: &str, token: &str, method: &str, arguments: Value| {
        let url = format!("{}/workplace/{method}", office.url);
        ask(|client| client.post(url).basic_auth(handle, Some(token)).json(&arguments))
    };
    let as_kim = |method: &str, arguments: Value| call("kim", &token_of("kim"), method, arguments);
    let refusal = |(status, answer): (u16, Value)| format!("{status} {}", answer["error"]["code"].as_str().unwrap());

    let ticket = json!({ "title": "By hand", "body": "", "status": "backlog", "labels": [] });
    assert_eq!(as_kim("tracker/create", json!({ "ticket": ticket })).1["author"], "kim");
    assert_eq!(as_kim("vcs/git_credentials", json!({ "repo": "shop", "access": "read" })).0, 200);
    assert_eq!(refusal(as_kim("vcs/git_credentials", json!({ "repo": "shop", "access": "write" }))), "403 forbidden");
    assert_eq!(
        refusal(as_kim("vcs/git_credentials", json!({ "repo": "vault-sam", "access": "read" }))),
        "404 not_found"
    );
    site.ost(&["mail", "send", "sam", "--subject", "Private", "--body", "For Sam."]);
    assert_eq!(refusal(as_kim("mail/read", json!({ "id": "sam#1" }))), "404 not_found");
    assert_eq!(refusal(as_kim("vcs/feed", json!({}))), "400 unsupported");
    assert_eq!(refusal(as_kim("chat/inbox", json!({}))), "400 unsupported");
    assert_eq!(refusal(as_kim("tracker/ticket", json!({ "key": 7 }))), "400 refused");
    assert_eq!(refusal(as_kim("tracker/ticket", json!([]))), "400 refused");
    for (handle, token) in [("sam", token_of("kim")), ("ada", token_of("kim")), ("sam", API_TOKEN.into())] {
        assert_eq!(refusal(call(handle, &token, "tracker/list", json!({ "filter": {} }))), "401 unauthorized");
    }
    assert_eq!(ask(|client| client.get(format!("{}/api/people", office.url)).bearer_auth(token_of("kim"))).0, 401);
}

#[test]
fn a_frame_past_the_limit_is_refused_and_the_connection_stays() {
    let site = site();
    site.team(json!({}), json!([]));
    let cluster = Cluster::new(&site, &["sam"]);
    let _office = cluster.office();
    let link = WebSocketLink::new(cluster.agent_url());
    let answers = async |messages: Vec<AgentMessage>| {
        let ((sender, mut receiver), mut answers) = (link.connect().await.unwrap(), Vec::new());
        for message in messages {
            sender.send(Frame { id: "1".into(), reply_to: None, message });
            answers.push(loop {
                match receiver.next().await.unwrap() {
                    Frame { reply_to: None, .. } => {}
                    Frame { message: OfficeMessage::Error(failure), .. } => break failure.code.into_owned(),
                    frame => break json!(frame)["type"].as_str().unwrap().to_owned(),
                }
            });
        }
        answers
    };
    let hello = |version| AgentMessage::Hello { person: "sam".into(), token: AgentToken(token_of("sam")), version };
    let cursor = |bytes: usize| AgentMessage::ChatCursor { cursor: "é".repeat(bytes / 2).into() };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        assert_eq!(answers(vec![hello(VERSION + 1)]).await, ["protocol.version"]);
        let messages = vec![hello(VERSION), cursor(FRAME_LIMIT), cursor(FRAME_LIMIT / 2)];
        assert_eq!(answers(messages).await, ["welcome", "protocol.too_large", "ok"]);
    });
}

#[test]
fn an_agent_takes_up_the_sandbox_of_an_office_that_comes_back_changed() {
    let site = site();
    let rounds = json!([round(json!({}), &[r#"sh "$SHARED/write.sh""#])]);
    site.write("opened/.keep", "");
    site.write(
        "shared/write.sh",
        r#"touch "$SHARED/../opened/$OUTSTAFF_TICKET"; ost ticket move "$OUTSTAFF_TICKET" done"#,
    );
    site.team(json!({}), rounds.clone());
    let cluster = Cluster::new(&site, &["sam"]);
    let office = cluster.office();
    let _sam = cluster.agent("sam");
    site.until_ticket(&site.file("Closed", "sam"), "done", "sam");
    assert!(office.terminate().success());

    site.team(json!({ "sandbox": { "write": [site.path("shared"), site.path("opened")] } }), rounds);
    let _office = cluster.office();
    site.until_ticket(&site.file("Open", "sam"), "done", "sam");
    assert_eq!(["ACME-1", "ACME-2"].map(|key| site.path("opened").join(key).exists()), [false, true]);
}

#[test]
#[ignore = "needs openssl and python3"]
fn an_agent_works_over_tls_with_an_office_that_it_trusts() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    let cluster = Cluster::new(&site, &["sam"]);
    let office = cluster.office();
    let (certificate, key) = (site.path("shared/office.pem"), site.path("office.key"));
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=office \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE -out";
    Ran::of(site.command("openssl").args(request.split_whitespace()).arg(&certificate).arg("-keyout").arg(&key))
        .succeeded();
    let mut proxy = std::process::Command::new("python3");
    proxy.args(["-c", include_str!("tls_proxy.py"), office.url.rsplit(':').next().unwrap()]).args([&certificate, &key]);
    let _proxy = cluster.spawn(proxy.arg(site.path("proxy.port")).stdin(Stdio::null()));
    let port = site.until("the proxy listens", || site.read("proxy.port").strip_suffix('\n').map(str::to_owned));

    let mut sam = cluster.agent_command("sam", "sam");
    let wary = cluster.spawn(sam.env("OUTSTAFF_OFFICE_URL", format!("wss://127.0.0.1:{port}/agent")));
    site.until("it distrusts the certificate", || {
        site.read("up.log").contains("invalid peer certificate").then_some(())
    });
    assert!(wary.terminate().success());

    let _sam = cluster.start(sam.env("SSL_CERT_FILE", &certificate).env("GIT_SSL_CAINFO", &certificate));
    site.until_ticket(&site.file("Say hi", "sam"), "review", "ada");
    assert_eq!(site.ost(&["pr", "list"])[0]["author"], "sam");
}

#[test]
#[ignore = "needs Node.js and ws"]
fn the_example_in_javascript_does_a_round() {
    let site = site();
    site.team(json!({}), json!([]));
    let cluster = Cluster::new(&site, &["sam"]);
    let _office = cluster.office();
    let mut node = site.command("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../outstaff-agent/examples/agent.cjs"));
    node.env("NODE_PATH", std::env::var_os("OUTSTAFF_TEST_EXAMPLE_MODULES").expect("`.ci/run` sets it"));
    node.envs([("OUTSTAFF_OFFICE_URL", cluster.agent_url()), ("OUTSTAFF_AGENT_TOKEN", token_of("sam"))]);
    let _sam = cluster.spawn(node.env("OUTSTAFF_PERSON", "sam"));
    let ticket = site.until_ticket(&site.file("Count these four words", "sam"), "review", "ada");
    assert_eq!(ticket["comments"][0]["body"], "The title has 4 words.");
}
