//! What must hold whatever the store is. Each takes a site with no team file, whose `env` may name one.

use outstaff_fixtures::cluster::{Cluster, token_of};
use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, gate, person, round};
use serde_json::{Value, json};

fn pairs(list: &Value, first: &str, second: &str) -> Vec<String> {
    let pair = |it: &Value| format!("{} {}", it[first].as_str().unwrap(), it[second].as_str().unwrap());
    list.as_array().unwrap().iter().map(pair).collect()
}

/// Sam writes, Kim reviews and Lee talks, through every port of the built-in workplace.
pub(crate) fn the_whole_loop(site: &Site) {
    let people = [person("sam", "developer"), person("kim", "reviewer"), person("lee", "developer")];
    let writes = [
        r#"sh "$SHARED/build.sh""#,
        r#"ost note add "Ada likes small changes.""#,
        r#"ost doc create --title Plan --body "First this, then that.""#,
        r#"printf 'a\377b' > trace.bin && ost ticket attach "$OUTSTAFF_TICKET" trace.bin && rm trace.bin"#,
        r#"ost ticket attachment "$OUTSTAFF_TICKET" trace.bin --output back.bin && mv back.bin "$SHARED/trace.bin""#,
        r#"ost mail send lee --subject "The total" --body "What is it?""#,
        OPEN_A_PULL_REQUEST,
    ];
    let rounds = json!([
        round(json!({ "kind": "assigned" }), &writes),
        round(json!({ "person": "kim" }), &[r#"ost pr diff "$OUTSTAFF_PR" > "$SHARED/diff""#, r#"ost pr review "$OUTSTAFF_PR" --approve"#]),
        round(json!({ "kind": "mail", "person": "lee" }), &["ost mail reply --body 'It is 7.'"]),
        { "when": { "kind": "chat" }, "steps": [{ "say": "Hello, Ada." }] },
    ]);
    site.team(json!({ "people": people }), rounds);
    site.write("shared/build.sh", r#"env > "$SHARED/env""#);
    site.ost(&["remote", "add"]);
    let cluster = Cluster::new(site, &["sam", "kim", "lee"]);
    let office = cluster.office();
    let agents = ["sam", "kim", "lee"].map(|handle| cluster.agent(handle));

    let key = site.file("Say hi", "sam");
    site.until("Kim has approved", || site.run(&["pr", "conversation", "1"]).out.contains("kim").then_some(()));
    site.until("the rounds are over", || site.is_quiet().then_some(()));
    site.ost(&["pr", "merge", "1"]);
    site.until("it is done", || (site.ost(&["ticket", "show", &key])["status"] == "done").then_some(()));
    site.git(&["pull", "--quiet", "outstaff", "main"]);
    assert_eq!(site.read("shop/ACME-1.txt"), "ACME-1\n");
    assert_eq!(site.git(&["log", "-1", "--format=%an", "--no-merges", "--", "ACME-1.txt"]), "sam");
    assert!(site.read("shared/diff").contains("+ACME-1"));
    assert_eq!(std::fs::read(site.path("shared/trace.bin")).unwrap(), b"a\xffb");
    assert!(site.run(&["doc", "search", "Plan"]).succeeded().contains("Plan"));

    site.until("Lee has answered the mail", || {
        site.run(&["mail", "read", "lee#1"]).out.contains("It is 7.").then_some(())
    });
    site.ost(&["chat", "lee", "Hello?"]);
    site.until("Lee has answered in chat", || {
        let history = pairs(&site.ost(&["chat", "lee", "--history"]), "author", "body");
        history.contains(&"lee Hello, Ada.".to_owned()).then_some(())
    });

    for process in agents.into_iter().chain([office]) {
        assert!(process.terminate().success());
    }
    let vault = site.ost(&["vault", "path", "sam"])["path"].as_str().unwrap().to_owned();
    assert!(site.git(&["-C", &vault, "log", "--patch", "--all"]).contains("Ada likes small changes."));
    site.ost(&["ledger", "verify"]);
    let log = site.read("up.log");
    for line in log.lines().map(|line| serde_json::from_str::<Value>(line).expect(line)) {
        assert!(["time", "level", "message"].iter().all(|key| line[key].is_string()), "{line}");
    }
    assert!(![log, site.read("shared/env")].concat().contains(&token_of("")), "no token is shown");
    assert_eq!(cluster.logged("stopped").len(), 4);
    assert_eq!(cluster.logged("round_started")[0]["run"], "w1.1");
}

/// One process is stopped mid-round and the next is killed. Each that follows has nothing but what the office tells it.
pub(crate) fn an_agent_is_replaced(site: &Site) {
    let first_half = r#"git switch -q -C half && echo 1 > first.txt && git add . && git commit -q -m First && git push -q origin HEAD"#;
    site.write("shared/first.sh", format!(r#"grep -q "on the branch half" "$OUTSTAFF_PROMPT_FILE" || {{ echo once >> "$SHARED/halves" && {first_half}; }}"#));
    let second_half = "git fetch -q origin half && git switch -q -C half FETCH_HEAD && echo 2 > second.txt && git add . && \
        git commit -q -m Second && git push -q -u origin HEAD && ost pr open --title 'Both halves'";
    let steps = json!([
        { "run": r#"sh "$SHARED/first.sh""# },
        { "say": "The first part is on the branch half." },
        { "run": gate("go") },
        { "run": second_half },
    ]);
    site.team(json!({}), json!([{ "when": { "kind": "assigned" }, "steps": steps }]));
    let cluster = Cluster::new(site, &["sam"]);
    let _office = cluster.office();
    let sam = cluster.agent("sam");
    let key = site.file("Two halves", "sam");
    site.until_reached("go", 1);
    assert!(sam.terminate().success());

    let sam = cluster.start(&mut cluster.agent_command("sam", "second"));
    let shells = site.until_reached("go", 2);
    sam.kill();
    site.until("their rounds have ended with them", || (!shells.iter().any(|shell| is_running(shell))).then_some(()));

    let _sam = cluster.start(&mut cluster.agent_command("sam", "third"));
    site.until_reached("go", 3);
    site.write("shared/go", "");
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.read("shared/halves"), "once\n", "{:#}", site.ost(&["work", "show", "w1"]));
    assert_eq!(pairs(&site.ost(&["pr", "list"]), "author", "head"), ["sam half"]);
    let diff = site.run(&["pr", "diff", "1"]).succeeded();
    assert!(diff.contains("first.txt") && diff.contains("second.txt"), "{diff}");
}

/// The office is killed mid-round, and comes back after the round is over.
pub(crate) fn a_round_ends_in_an_outage(site: &Site) {
    let steps = [r#"echo "$OUTSTAFF_TICKET" >> "$SHARED/rounds""#, OPEN_A_PULL_REQUEST, &gate("go")];
    site.team(json!({}), json!([round(json!({ "kind": "assigned" }), &steps)]));
    let cluster = Cluster::new(site, &["sam"]);
    let office = cluster.office();
    let _sam = cluster.agent("sam");
    let keys = ["First", "Second"].map(|title| site.file(title, "sam"));
    let shell = site.until_reached("go", 1).remove(0);
    office.kill();
    site.write("shared/go", "");
    site.until("the round is over, and the agent has tried to say so", || {
        (!is_running(&shell) && site.read("up.log").contains("waiting out an outage")).then_some(())
    });

    let _office = cluster.office();
    for key in &keys {
        site.until_ticket(key, "review", "ada");
    }
    assert_eq!(site.read("shared/rounds"), "ACME-1\nACME-2\n");
    assert_eq!(site.ost(&["work", "show", "w1"])["runs"].as_array().unwrap().len(), 1);
    assert_eq!(site.ost(&["pr", "list"]).as_array().unwrap().len(), 2);
    site.ost(&["ledger", "verify"]);
}
