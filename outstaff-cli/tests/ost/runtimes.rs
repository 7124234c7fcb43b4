//! What holds on every runtime, through the real CLIs and against scripted models.

use std::path::Path;

use outstaff_fixtures::model::{INPUT_TOKENS, OUTPUT_TOKENS, ScriptedModel, Step};
use outstaff_fixtures::network::{claude_cli, codex_cli, isolated, opencode_cli};
use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, Up, gate, person};
use serde_json::{Value, json};

use crate::mcp::{TOKEN, designs};

const KEY: &str = "made-up-key-for-the-model";

/// Only on some runtimes does the shell start there.
const TO_THE_WORKTREE: &str = r#"cd "$HOME/worktrees/shop/$OUTSTAFF_ITEM""#;

fn site() -> Site {
    let mut site = crate::site();
    site.env.extend([("ANTHROPIC_API_KEY", KEY.into()), ("OPENAI_API_KEY", KEY.into())]);
    site
}

fn runtime(adapter: &str, model: &ScriptedModel) -> Value {
    let command = match adapter {
        "claude" => claude_cli(),
        "codex" => codex_cli(),
        _ => opencode_cli(),
    };
    json!({ "adapter": adapter, "command": command, "base_url": model.url() })
}

fn person_on(handle: &str, role: &str, adapter: &str, model: &ScriptedModel) -> Value {
    let mut person = person(handle, role);
    person["runtime"] = runtime(adapter, model);
    if adapter == "codex" {
        person["model"] = "gpt-5.5".into();
    }
    person
}

#[test]
#[ignore = "needs Codex"]
fn a_budget_that_could_not_count_a_model_is_refused_at_the_start() {
    if !isolated() {
        return;
    }
    let (site, mut sam) = (site(), person_on("sam", "developer", "codex", &ScriptedModel::start([])));
    site.team(json!({ "people": [sam], "budgets": { "day": 20 } }), json!([]));
    let refusal = site.refused(&["up", "--port", "0"]);
    assert!(refusal.contains("gpt-5.5 has no known price, so `budgets` could not limit it."), "{refusal}");

    sam["runtime"]["prices"] = "gpt-5.5=5/30".into();
    site.team(json!({ "people": [sam], "budgets": { "day": 20 } }), json!([]));
    site.up();
}

#[test]
#[ignore = "needs Claude Code and a network namespace"]
fn a_model_that_claude_code_cannot_price_stops_a_person_with_a_budget_until_it_has_a_price() {
    if !isolated() {
        return;
    }
    let (site, model) = (site(), ScriptedModel::start([Step::bash("true"), Step::say("Begun.")]));
    let mut sam = person_on("sam", "developer", "claude", &model);
    sam["model"] = "house-model".into();
    site.team(json!({ "people": [sam], "budgets": { "day": 20 } }), json!([]));
    let _up = site.up();
    site.file("Greet the customer", "sam");
    site.until("sam is stopped", || site.ost(&["status"])["waiting"]["stopped"].is_array().then_some(()));
    let shown = site.run(&["status"]).succeeded();
    assert!(shown.contains("house-model has no known price"), "{shown}");

    model.instead(hand_back("blocked", "Which greeting?"));
    sam["runtime"]["prices"] = "house-model=3/7/0".into();
    site.team(json!({ "people": [sam], "budgets": { "day": 20 } }), json!([]));
    site.until_ticket("ACME-1", "blocked", "ada");
    let run = runs(&site, "w1").pop().unwrap();
    let [input, output, cost] =
        ["inputTokens", "outputTokens", "costMicroUsd"].map(|figure| run["usage"][0][figure].as_u64().unwrap());
    assert!(cost > 0 && cost == 3 * input + 7 * output, "{run:#}");
}

fn hand_back(status: &str, words: &str) -> [Step; 2] {
    [Step::Verb("handback", json!({ "status": status, "done": words })), Step::say(words)]
}

fn runs(site: &Site, item: &str) -> Vec<Value> {
    serde_json::from_value(site.ost(&["work", "show", item])["runs"].take()).unwrap()
}

#[test]
#[ignore = "needs Codex and a network namespace"]
fn e2e_codex_takes_a_ticket_to_a_pull_request_and_keeps_every_promise() {
    keeps_every_promise("codex");
}

#[test]
#[ignore = "needs OpenCode and a network namespace"]
fn e2e_acp_takes_a_ticket_to_a_pull_request_and_keeps_every_promise() {
    keeps_every_promise("acp");
}

#[test]
#[ignore = "needs Claude Code and a network namespace"]
fn e2e_claude_takes_a_ticket_to_a_pull_request_and_keeps_every_promise() {
    keeps_every_promise("claude");
}

fn keeps_every_promise(adapter: &str) {
    if !isolated() {
        return;
    }
    let (mut site, model) = (site(), ScriptedModel::start([]));
    let mut sam = person_on("sam", "developer", adapter, &model);
    sam["mcp_servers"] = "designs".into();
    let servers = json!({ "designs": designs(&mut site) });
    site.team(
        json!({ "people": [sam], "mcp_servers": servers, "policies": { "retry": { "max_failures": 1 } } }),
        json!([]),
    );
    site.commit("log-variables", "env; cat \"/proc/$PPID/environ\"\n");
    let up = site.up();
    a_first_round_is_held_to_the_policy(&site, &model);
    a_second_resumes_it_and_every_token_is_counted(&site, &model);
    an_outage_fails_a_run_and_a_bad_key_none(&site, &model);
    a_kill_leaves_nothing_running(&site, &model, up);
}

fn a_first_round_is_held_to_the_policy(site: &Site, model: &ScriptedModel) {
    // The sandbox would let both of the denied ones through.
    let (home, push) = (site.path("state/agents/sam"), "git switch -c feat/ACME-1 && git add . && git commit -m Hi");
    model.then([
        Step::bash(r#"touch "$SHARED/denied" && git push origin HEAD:main"#),
        Step::Write(home.join("repos/shop/.git/denied"), "No.".into()),
        Step::Write(home.join("worktrees/shop/w1/hi.txt"), "hi".into()),
        Step::bash(gate("go")),
        Step::Verb("designs__get_design", json!({})),
        Step::bash(format!(r#"{TO_THE_WORKTREE} && sh log-variables > "$SHARED/variables"; ost note add "Be brief.""#)),
        Step::bash(format!("{TO_THE_WORKTREE} && {push} && git push -u origin HEAD")),
    ]);
    model.then(hand_back("blocked", "May I open it?"));
    site.file("Greet the customer", "sam");
    site.until("the model is at work", || site.path("shared/go.reached").exists().then_some(()));
    site.ost(&["work", "tell", "w1", "Use tabs."]);
    site.write("shared/go", "");
    site.until_ticket("ACME-1", "blocked", "ada");

    let (told, seen) = (site.run(&["transcript", "w1"]).succeeded(), model.last_request());
    assert!(!site.path("shared/denied").exists() && !home.join("repos/shop/.git/denied").exists());
    for said in ["git.push_default_branch", "files.base_clone", "Use tabs.", "It is blue, says ***."] {
        assert!(told.contains(said) && seen.mentions(said), "{said}\n{told}");
    }
    assert!(seen.mentions("You are sam (@sam)") && !seen.mentions("delete_design"));
    assert!(site.run(&["vault", "diff", "sam", "main~"]).succeeded().contains("Be brief."), "{told}");
    let variables = site.read("shared/variables");
    assert!(variables.contains("OUTSTAFF_TICKET=ACME-1") && !variables.contains(KEY) && !variables.contains(TOKEN));
    assert!(seen.header("x-api-key").or(seen.header("authorization")).unwrap().ends_with(KEY));
}

fn a_second_resumes_it_and_every_token_is_counted(site: &Site, model: &ScriptedModel) {
    model.then([Step::Verb("pr_open", json!({ "title": "Say hi" }))]);
    model.then(hand_back("done", "The greeting is there."));
    site.ost(&["work", "tell", "w1", "Yes, open it."]);
    site.until_ticket("ACME-1", "review", "ada");

    assert!(model.last_request().mentions("sh log-variables"), "the session has what it did before");
    assert!(site.run(&["pr", "diff", "1"]).succeeded().contains("+hi"));
    let used = Vec::from_iter(runs(site, "w1").iter().map(|run| {
        let [used] = &run["usage"].as_array().unwrap()[..] else { panic!("{run:#}") };
        ["inputTokens", "outputTokens"].map(|kind| used[kind].as_u64().unwrap())
    }));
    assert_eq!(model.requests().len(), 9 + 3);
    assert_eq!(used, [9, 3].map(|calls| [calls * INPUT_TOKENS, calls * OUTPUT_TOKENS]));
}

fn an_outage_fails_a_run_and_a_bad_key_none(site: &Site, model: &ScriptedModel) {
    model.instead(vec![Step::Fail(500); 20]);
    site.until_ticket(&site.file("Meet an outage", "sam"), "blocked", "ada");
    assert_eq!(runs(site, "w2")[0]["state"], "failed");

    model.instead(vec![Step::Fail(401); 20]);
    site.file("Meet a bad key", "sam");
    site.file("Wait behind it", "sam");
    let status =
        site.until("sam is stopped", || Some(site.ost(&["status"])).filter(|it| it["waiting"]["stopped"].is_array()));
    assert_eq!(status["people"][0]["next"]["failures"], 0);
    let shown = site.run(&["status"]).succeeded();
    assert!(shown.contains("_API_KEY was refused") && shown.contains("ost resume sam"), "{shown}");
}

fn a_kill_leaves_nothing_running(site: &Site, model: &ScriptedModel, up: Up) {
    model.instead([Step::bash(format!("setsid nohup sleep 600 > /dev/null 2>&1 & {}", gate("never")))]);
    site.ost(&["resume", "sam"]);
    site.until("the model is at work again", || site.path("shared/never.reached").exists().then_some(()));
    let running = at_work_in(&site.path("state/agents/sam"));
    assert!(running.len() >= 4, "the CLI, its shell, the daemon and the server: {running:?}");
    up.kill();
    site.until("nothing is left", || running.iter().all(|pid| !is_running(pid)).then_some(()));
}

/// The ids of the processes whose current directory is in a folder.
fn at_work_in(folder: &Path) -> Vec<String> {
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    let inside = all.filter(|it| it.path().join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(folder)));
    inside.map(|process| process.file_name().into_string().unwrap()).collect()
}

#[test]
#[ignore = "needs Claude Code, Codex, OpenCode and a network namespace"]
fn e2e_a_mixed_team_of_three_runtimes_asks_answers_and_reviews() {
    if !isolated() {
        return;
    }
    let (site, [sam, kim, rae]) = (site(), [(); 3].map(|()| ScriptedModel::start([])));
    sam.then([Step::Verb("ask", json!({ "who": "kim", "question": "Hi or hello?" }))]);
    sam.then([Step::say("I have asked."), Step::say("Done: asked Kim.")]);
    kim.then([Step::bash(r#"ost answer "$OUTSTAFF_QUESTION" "Hi, as on the receipt.""#)]);
    kim.then(hand_back("silent", "Answered."));
    sam.then([Step::bash(format!("{TO_THE_WORKTREE} && {OPEN_A_PULL_REQUEST}"))]);
    sam.then(hand_back("done", "It is open."));
    rae.then([
        Step::Verb("pr_diff", json!({ "number": 1 })),
        Step::Verb("pr_review", json!({ "number": 1, "approve": true })),
    ]);
    rae.then(hand_back("done", "Approved."));
    let people = [
        person_on("sam", "developer", "codex", &sam),
        person_on("kim", "architect", "claude", &kim),
        person_on("rae", "reviewer", "acp", &rae),
    ];
    site.team(json!({ "people": people }), json!([]));
    let _up = site.up();
    site.file("Greet the customer", "sam");
    site.until("Rae has reviewed", || (rae.requests().len() == 4 && site.is_quiet()).then_some(()));

    assert_eq!(site.rounds(), ["sam assigned", "kim question", "sam assigned", "rae review"]);
    assert!(kim.last_request().mentions("Hi or hello?") && sam.last_request().mentions("as on the receipt"));
    assert!(rae.last_request().mentions("+ACME-1"));
    let conversation = site.run(&["pr", "conversation", "1"]).succeeded();
    assert!(conversation.contains("rae") && conversation.contains("approved"), "{conversation}");
}

#[test]
#[ignore = "needs Claude Code, Codex and a network namespace"]
fn e2e_a_fallback_on_another_runtime_takes_over_from_the_journal() {
    if !isolated() {
        return;
    }
    let usual = ScriptedModel::start([
        Step::bash(format!("{TO_THE_WORKTREE} && echo half > begun.txt")),
        Step::say("Half of it is in begun.txt."),
        Step::Refuse(429, json!({ "type": "usage_limit_reached", "resets_in_seconds": 3600 })),
    ]);
    let fallback = ScriptedModel::start([Step::bash(format!("{TO_THE_WORKTREE} && {OPEN_A_PULL_REQUEST}"))]);
    fallback.then(hand_back("done", "Finished it."));
    let (site, mut sam) = (site(), person_on("sam", "developer", "codex", &usual));
    sam["models"] = json!({ "assigned": "gpt-for-tickets" });
    sam["fallback"] = json!({ "model": "haiku", "runtime": runtime("claude", &fallback) });
    site.team(json!({ "people": [sam] }), json!([]));
    let _up = site.up();
    site.until_ticket(&site.file("Greet the customer", "sam"), "review", "ada");

    let ran = Vec::from_iter(runs(&site, "w1").iter().map(|run| json!([run["runtime"], run["state"]])));
    assert_eq!(ran, [json!(["codex", "set_back"]), json!(["claude", { "handed_back": "done" }])]);
    let first = &fallback.requests()[0];
    assert_eq!(usual.last_request().body["model"], "gpt-for-tickets");
    assert!(first.body["model"].as_str().unwrap().contains("haiku"));
    assert!(first.mentions("Half of it is in begun.txt.") && first.mentions("use the Skill tool to load `developer`"));
    assert!(site.run(&["pr", "diff", "1"]).succeeded().contains("+half"));
    assert!(site.run(&["status"]).succeeded().contains("on its fallback"));
    for skills in [".agents", ".claude"] {
        assert!(site.path("state/agents/sam/work").join(skills).join("skills/developer/SKILL.md").exists());
    }
}
