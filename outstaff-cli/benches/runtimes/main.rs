//! What Outstaff adds to a round, over each real CLI doing the same by itself, against a scripted model.
//!
//! `bash .ci/run bench runtimes` installs the CLIs and prints the figures. `--quick` after that takes small samples, and
//! an adapter's name runs only that one. It needs Linux. `docs/runtimes.md` has the method.

mod bare;

use std::process::Command;
use std::time::Duration;

use bare::Briefing;
use outstaff_fixtures::model::{ScriptedModel, Step};
use outstaff_fixtures::network::isolated_program;
use outstaff_fixtures::site::{Ran, Site, person};
use outstaff_fixtures::timing::{percentile, since_epoch};
use serde_json::json;

const KEY: &str = "made-up-key";
const MODEL: &str = "scripted";
const TITLE: &str = "Look around.";

const ROUNDS: [(&str, usize); 3] = [("claude", 31), ("codex", 31), ("acp", 7)];

const PARTS: [&str; 4] = ["in all", "to the first model call", "to the last", "after that"];

/// The milliseconds of each of [`PARTS`].
type Parts = [f64; 4];

fn main() {
    if !isolated_program() {
        return;
    }
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    let wants_all = !ROUNDS.iter().any(|(adapter, _)| has(adapter));
    println!("{:32}{:>12}{:>12}{:>12}{:>20}", "median, in ms", "unbriefed", "bare CLI", "Outstaff", "added");
    for (adapter, rounds) in ROUNDS.into_iter().filter(|(adapter, _)| wants_all || has(adapter)) {
        let runs = compare(adapter, if has("--quick") { 5 } else { rounds });
        for (part, name) in PARTS.iter().enumerate() {
            let median = |way: usize| percentile(&Vec::from_iter(runs.iter().map(|it| it[way][part])), 50);
            let [unbriefed, bare, ours] = [0, 1, 2].map(median);
            let added = format!("{:+.0}, {:+.1}%", ours - bare, (ours / bare - 1.0) * 100.0);
            println!("{adapter:8}{name:24}{unbriefed:>12.0}{bare:>12.0}{ours:>12.0}{added:>20}");
        }
    }
}

/// The CLI with a one-line prompt, the CLI briefed as in a round, and a round: in turns, after one of each to warm up.
fn compare(adapter: &str, rounds: usize) -> Vec<[Parts; 3]> {
    let (mut site, model) = (Site::new(env!("CARGO_BIN_EXE_ost")), ScriptedModel::start([]));
    site.env.extend([("ANTHROPIC_API_KEY", KEY.into()), ("OPENAI_API_KEY", KEY.into())]);
    let mut unbriefed = bare::command(adapter, &site, &model, None);
    let mut sam = person("sam", "developer");
    sam["model"] = MODEL.into();
    sam["runtime"] =
        json!({ "adapter": adapter, "command": unbriefed.get_program().to_str(), "base_url": model.url() });
    site.team(json!({ "people": [sam] }), json!([]));
    let _up = site.up();

    round(&site, &model);
    let briefing = Briefing::of_the_first_round(&site);
    let mut briefed = bare::command(adapter, &site, &model, Some(&briefing));
    let mut turn = || {
        let (plain, same) = (alone(&mut unbriefed, &model), alone(&mut briefed, &model));
        let seen = model.last_request();
        assert!(["You are sam", "Work item w1", "ticket_create"].iter().all(|it| seen.mentions(it)), "it was briefed");
        [plain, same, round(&site, &model)]
    };
    std::iter::repeat_with(&mut turn).skip(1).take(rounds).collect()
}

fn alone(command: &mut Command, model: &ScriptedModel) -> Parts {
    converse(model, "true", || {
        let began = since_epoch();
        Ran::of(command).succeeded();
        (began, since_epoch())
    })
}

/// Its fifth command hands it back, and that counts against us. Looking for its end would take a core from it, so that
/// is done seldom.
fn round(site: &Site, model: &ScriptedModel) -> Parts {
    converse(model, "ost handback blocked --done Looked.", || {
        let times = |event: &'static str| site.happenings().into_iter().filter(move |it| it["event"] == event);
        let earlier = times("queued").count();
        let at = |event| Some(times(event).nth(earlier)?["at"].as_f64()? / 1000.0);
        let key = site.file(TITLE, "sam");
        while at("handed_back").is_none() {
            std::thread::sleep(Duration::from_millis(200));
        }
        site.until_ticket(&key, "blocked", "ada");
        at("queued").zip(at("handed_back")).unwrap()
    })
}

/// Has the model give five commands and a last word, while `run` goes from a beginning to an end.
fn converse(model: &ScriptedModel, last: &str, run: impl FnOnce() -> (f64, f64)) -> Parts {
    let commands = ["ls", "git --version", "echo one", "echo two", last];
    model.instead(commands.map(Step::bash).into_iter().chain([Step::say("Done.")]));
    let (began, ended) = run();
    let calls = Vec::from_iter(model.requests().into_iter().filter(|call| call.at > began));
    let [first, _, _, _, _, last] = &calls[..] else { panic!("it made {} model calls", calls.len()) };
    assert!(last.mentions("git version"), "it ran its commands");
    [ended - began, first.at - began, last.at - first.at, ended - last.at].map(|seconds| seconds * 1000.0)
}
