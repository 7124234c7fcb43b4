//! `ost deploy`, and a rehearsal of its images.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use outstaff_fixtures::cluster::Cluster;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Ran, Site, person, round};
use serde_json::{Value, json};

use crate::site;

/// A program that `.ci/run` installs from conda-forge.
pub(crate) fn cluster_tool(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("OUTSTAFF_TEST_CLUSTER_TOOLS").expect("`.ci/run` sets it")).join(name)
}

/// A team with webhooks, whose names YAML and Kubernetes could take amiss.
pub(crate) fn awkward_site() -> Site {
    let site = site();
    let people = ["sam", "no", "7_up"].map(|handle| person(handle, "developer"));
    site.team(json!({ "team": { "name": "acme_2" }, "people": people, "office": { "events": "webhook" } }), json!([]));
    site
}

#[test]
fn the_agents_image_gets_each_runtime_and_each_fallback() {
    let (site, mut sam) = (site(), person("sam", "developer"));
    (sam["runtime"], sam["fallback"]) = ("codex".into(), json!({ "runtime": "acp" }));
    site.team(json!({ "people": [sam] }), json!([]));
    site.run(&["deploy", "compose"]).succeeded();
    assert!(site.read("shop/deploy/Dockerfile").contains("npm install --global @openai/codex opencode-ai \\\n"));
}

#[test]
fn it_can_be_run_again_and_replaces_nothing_but_its_own() {
    let site = awkward_site();
    let printed = site.run(&["deploy", "compose"]).succeeded();
    let token = site.read("shop/deploy/secrets/agent-7-up/OUTSTAFF_AGENT_TOKEN");
    assert!(token.len() == 64 && !printed.contains(&token));
    site.ost(&["deploy", "kubernetes"]);
    assert_eq!(site.read("shop/deploy/secrets/office/OUTSTAFF_AGENT_TOKEN_7_UP"), token);
    assert_ne!(site.read("shop/deploy/secrets/agent-sam/OUTSTAFF_AGENT_TOKEN"), token);
    assert!(!site.git(&["status", "--porcelain", "--untracked-files=all"]).contains("secrets"));

    site.write("shop/Dockerfile", "FROM scratch\n");
    assert!(site.refused(&["deploy", "compose", "--output", "."]).starts_with("deploy.exists"));
    assert_eq!([site.read("shop/Dockerfile"), site.read("shop/compose.yaml")], ["FROM scratch\n", ""]);
    site.team(json!({ "repos": [site.repo(json!({ "url": "../elsewhere" }))] }), json!([]));
    assert!(site.refused(&["deploy", "compose"]).starts_with("deploy.path"));
    site.team(json!({ "people": [person("sam_", "developer")] }), json!([]));
    assert!(site.refused(&["deploy", "kubernetes"]).starts_with("deploy.name"));
}

/// Takes the steps of one of the Dockerfile's targets that depend on the team, with `images/<target>` for `/`, and gives
/// the variables that it sets.
fn rehearse(site: &Site, target: &str) -> BTreeMap<String, String> {
    let (root, dockerfile) = (site.path(&format!("images/{target}")), site.read("shop/deploy/Dockerfile"));
    let placed = |word: &str| match word.strip_prefix("file:///project") {
        Some(below) => format!("{}{below}", site.path("shop").display()),
        None if word.starts_with('/') => format!("{}{word}", root.display()),
        None => word.to_owned(),
    };
    let copy = |from: &str, to: &str| {
        std::fs::create_dir_all(Path::new(to).parent().unwrap()).unwrap();
        Ran::of(site.command("cp").args(["-RT", from, to])).succeeded();
    };
    let (mut stage, mut variables) = ("", BTreeMap::new());
    for line in dockerfile.lines() {
        let words: Vec<_> = line.split(' ').collect();
        let listed = line.find(" [").and_then(|at| serde_json::from_str::<Vec<String>>(&line[at..]).ok());
        match (words[0], listed.map(|list| Vec::from_iter(list.iter().map(|word| placed(word))))) {
            ("FROM", _) => stage = words[3],
            _ if !["base", "repos", target].contains(&stage) => {}
            ("RUN", Some(command)) => _ = Ran::of(site.command(&command[0]).args(&command[1..])).succeeded(),
            ("COPY", Some(paths)) => copy(&paths[0], &paths[1]),
            ("COPY", None) if words[1] == "--from=repos" => copy(&placed(words[3]), &placed(words[4])),
            ("ENV", _) => {
                let pairs = words[1..].iter().filter_map(|pair| pair.split_once('='));
                variables.extend(pairs.map(|(name, value)| (name.to_owned(), placed(value.trim_matches('"')))));
            }
            _ => {}
        }
    }
    variables
}

#[test]
fn what_the_images_hold_is_enough_for_the_whole_loop() {
    let mut site = site();
    let steps = [r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt""#, OPEN_A_PULL_REQUEST];
    site.team(json!({}), json!([round(json!({}), &steps)]));
    site.ost(&["catalog", "eject"]);
    let processes = Ran::of(site.command("grep").args(["-rl", "", ".outstaff", "--include=assigned*"])).succeeded();
    for file in processes.lines().map(|path| format!("shop/{path}")) {
        site.write(&file, site.read(&file) + "\nWhistle while you work.\n");
    }
    site.git(&["config", "http.extraHeader", "Authorization: Bearer private"]);
    site.ost(&["deploy", "compose", "--output", "deploy"]);
    insta::assert_snapshot!(site.read("shop/deploy/Dockerfile") + &site.read("shop/deploy/Dockerfile.dockerignore"));
    let (of_office, of_agent) = (rehearse(&site, "office"), rehearse(&site, "agent"));
    assert!(!site.read("images/office/opt/outstaff/team/.git/config").contains("private"));
    for gone in [".outstaff", ".git"] {
        std::fs::remove_dir_all(site.path("shop").join(gone)).unwrap();
    }

    site.env.insert("OUTSTAFF_STATE_DIR", of_office["OUTSTAFF_STATE_DIR"].clone().into());
    site.env.insert("OUTSTAFF_TEAM_FILE", of_office["OUTSTAFF_TEAM_FILE"].clone().into());
    let (cluster, secrets) = (Cluster::new(&site, &["sam"]), site.path("shop/deploy/secrets"));
    let mut office = cluster.office_command();
    office.envs(of_office).env("OUTSTAFF_BIND", "127.0.0.1").env("OUTSTAFF_SECRETS_DIR", secrets.join("office"));
    let _office = cluster.start(&mut office);
    let mut sam = cluster.agent_command("sam", "sam");
    let _sam = cluster.start(sam.envs(of_agent).env("OUTSTAFF_SECRETS_DIR", secrets.join("agent-sam")));
    site.until_ticket(&site.file("Say hi", "sam"), "review", "ada");
    assert!(site.read("shared/prompt").contains("Whistle while you work."));
    assert!(site.path("images/agent/var/lib/outstaff/home/repos/shop").is_dir());
}

#[test]
#[ignore = "needs docker-compose"]
fn compose_accepts_the_file_and_each_agent_has_only_its_own() {
    let site = awkward_site();
    site.ost(&["deploy", "compose"]);
    let mut compose = site.command(cluster_tool("docker-compose"));
    let ran = Ran::of(compose.args(["--file", "deploy/compose.yaml", "config", "--format", "json"]));
    assert_eq!(ran.err, "");
    let services = serde_json::from_str::<Value>(&ran.succeeded()).unwrap()["services"].take();
    assert_eq!(services["office"]["build"]["context"], json!(site.path("shop")));
    assert_eq!(services["office"]["ports"].as_array().unwrap().len(), 2);
    for (name, handle) in [("agent-sam", "sam"), ("agent-no", "no"), ("agent-7-up", "7_up")] {
        let agent = &services[name];
        let sources: Vec<_> = agent["volumes"].as_array().unwrap().iter().map(|it| it["source"].clone()).collect();
        assert_eq!(sources, [json!(name), json!(site.path("shop/deploy/secrets").join(name))]);
        assert_eq!([&agent["environment"]["OUTSTAFF_PERSON"], &agent["user"]], [handle, "10001:10001"]);
    }
}
