//! What a sound file means.

use std::time::Duration;

use outstaff_core::adapter::{Capability, PortKind};
use outstaff_core::permissions::Profile;
use outstaff_core::repository::Access;
use outstaff_core::team::{Condition, MemoryStore, Repo, System, Team, Template, Variable};
use outstaff_core::yaml;

use super::{BUILT_IN, EVERY_KEY, check, sound};

#[test]
fn defaults() {
    insta::assert_yaml_snapshot!(sound(BUILT_IN));
}

#[test]
fn every_key() {
    insta::assert_yaml_snapshot!(sound(EVERY_KEY));
}

#[test]
fn a_team_survives_json() {
    let switched_off = format!("{BUILT_IN}sandbox: off\npolicies: {{ reconcile: {{ every: off }} }}");
    let nobody_listed = "team: {name: a}\nrepos: []\npeople: []\nintegrations: {vcs: local, runtime: claude}";
    for source in [BUILT_IN, EVERY_KEY, &switched_off, nobody_listed] {
        let team = check(source).team.unwrap();
        assert_eq!(serde_json::from_str::<Team>(&serde_json::to_string(&team).unwrap()).unwrap(), team);
    }
}

#[test]
fn another_yaml_reader_finds_the_same_team() {
    // It cannot know that these numbers and this word are meant as something else.
    let source = EVERY_KEY.replace("22.10", "'22.10'").replace("1.10", "'1.10'").replace(": off", ": false");
    let source = source.replace("drafts: no", "drafts: false");
    assert_eq!(Team::resolve(serde_yaml::from_str(&source).unwrap(), &super::adapters()), sound(EVERY_KEY));
}

#[test]
fn the_manual_names_every_key() {
    fn keys(value: &serde_json::Value) -> Vec<String> {
        match value {
            serde_json::Value::Array(items) => items.iter().flat_map(keys).collect(),
            serde_json::Value::Object(map) => {
                let named_by_the_team = ["$capabilities", "env", "headers", "models", "integrations", "runtime"];
                let inner = map.iter().filter(|(key, _)| !named_by_the_team.contains(&key.as_str()));
                inner.flat_map(|(key, value)| keys(value).into_iter().chain([key.clone()])).collect()
            }
            _ => Vec::new(),
        }
    }
    let manual = include_str!("../../../../docs/team-file.md");
    let words: Vec<&str> = manual.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let names = ["*", "kind:infra", "kind:baseline", "legacy", "designs", "errors", "triage", "opened_to_reviewer"];
    let mut unnamed = keys(&serde_json::to_value(sound(EVERY_KEY)).unwrap());
    unnamed.retain(|key| !words.contains(&key.as_str()) && !names.contains(&key.as_str()));
    assert_eq!(unnamed, [""; 0]);
}

#[test]
fn the_most_specific_grant_wins() {
    let team = sound(EVERY_KEY);
    let access = |handle: &str, repo: &str| team.access(team.person(&handle.into()).unwrap(), &repo.into());
    assert_eq!(access("sam", "shop"), Some(Access::Write));
    assert_eq!(access("sam", "cluster"), Some(Access::Read));
    assert_eq!(access("sam", "legacy"), Some(Access::Write));
    assert_eq!(access("sam", "not-the-teams"), None);
    assert_eq!(access("rae", "cluster"), None);
    assert_eq!(team.primary_repo().unwrap().name.as_str(), "shop");
}

#[test]
fn a_role_has_the_profile_of_the_first_stock_one() {
    for (role, profile, access) in [
        ("developer", Profile::Code, Access::Write),
        ("writer, extends: [product, developer]", Profile::Docs, Access::Write),
        ("reviewer, extends: developer", Profile::Readonly, Access::Read),
        ("from-the-catalog", Profile::Readonly, Access::Read),
    ] {
        let team = check(&(BUILT_IN.replace("developer", role) + "catalog: {}")).team.unwrap();
        let sam = &team.people[0];
        assert_eq!((team.profile(sam), team.access(sam, &"shop".into())), (profile, Some(access)), "{role}");
        assert_eq!(team.with_role(&"developer".into()).count(), usize::from(role.contains("developer")));
    }
}

#[test]
fn adapters_decide_some_defaults() {
    let built_in = sound(BUILT_IN);
    assert!(built_in.is_built_in(PortKind::Vcs) && built_in.can(PortKind::Knowledge, Capability::KnowledgeNotes));
    assert_eq!(built_in.memory_store(), MemoryStore::Vault);
    assert_eq!(built_in.agent(System::Vcs, &"SAM".into()).unwrap().name, "Sam");

    let mixed = sound(&EVERY_KEY.replace("store: knowledge, ", ""));
    assert!(!mixed.is_built_in(PortKind::Vcs) && mixed.is_built_in(PortKind::Tracker));
    assert_eq!(mixed.memory_store(), MemoryStore::Volume);
    assert_eq!(mixed.people[1].identities.vcs, None);
}

#[test]
fn a_human_of_any_name_gets_a_login() {
    let humans = "humans: [name: José O'Neil, name: Ада, name: Ида, name: 李明, name: '?', name: '!']\n";
    let (before, after) = (BUILT_IN.split_once("humans:").unwrap().0, BUILT_IN.split_once("\nrepos:").unwrap().1);
    let team = sound(&format!("{before}{humans}repos:{after}"));
    let logins: Vec<_> = team.humans().iter().map(|human| human.identities.chat.as_ref().unwrap().as_str()).collect();
    insta::assert_snapshot!(logins.join(" "), @"jose-oneil ada ida li-ming x8a8de8 xbb7208");
}

#[test]
fn an_emptied_list_allows_nothing() {
    let source = BUILT_IN.replace("  - name: Ada\n    identities: { vcs: ada, tracker: ada, chat: ada }\n", "");
    let team = check(&format!("{source}policies:\n  merge:\n    on_approval: true\n    repos:\n")).team.unwrap();
    assert_eq!(team.humans, Some(Vec::new()));
    assert!(!team.policies.merge.applies_to(&"shop".into()));
}

#[test]
fn times_take_fractions_and_units() {
    let team = sound(EVERY_KEY);
    assert_eq!(team.policies.retry.base_minutes.duration(), Duration::from_secs(3));
    assert_eq!(team.pipeline.wake.coalesce_seconds.unwrap().duration(), Duration::from_millis(500));
    assert_eq!(team.policies.reconcile.every.duration(), Some(Duration::from_secs(86_400)));
    assert_eq!(team.budgets.people[&"sam".into()].day.unwrap().micros, 100_000);
}

#[test]
fn a_url_is_a_path_or_on_a_host() {
    let is_path = |url: &str| yaml::read::<Repo>(&format!("{{name: a, url: \"{url}\"}}")).unwrap().is_path();
    for path in [".", "../site", "/srv/a:b", "~/code/shop", "site", "apps/web/site", "my.app", "./a.b/c/d"] {
        assert!(is_path(path), "{path}");
    }
    for hosted in ["example.com/acme/shop", "https://example.com/a/b", "git@example.com:a/b", "localhost:3000/a/b"] {
        assert!(!is_path(hosted), "{hosted}");
    }
}

#[test]
fn a_value_in_a_template_is_not_expanded_again() {
    let template: Template = "{{title}} by {{ actor }}, {braces} }}".parse().unwrap();
    let value = |variable| if variable == Variable::Title { "{{actor}}" } else { "ada" }.to_owned();
    assert_eq!(template.render(value), "{{actor}} by ada, {braces} }}");
}

#[test]
fn a_condition_reads_as_words() {
    let source =
        "{ticket_status: [ready, active], not: {has_label: 2048}, any: [{pr_draft: no}, {title_contains: WIP}]}";
    insta::assert_snapshot!(yaml::read::<Condition>(source).unwrap());
}

#[test]
fn a_hosted_repository_is_found_from_any_form_of_its_address() {
    let mut repo = super::sound(super::BUILT_IN).repos[0].clone();
    let mut site = |url: &str| {
        repo.url = url.into();
        repo.hosted().inspect(|at| assert_eq!([&at.owner, &at.name], ["acme", "shop"], "{url}")).map(|at| at.site)
    };
    for url in ["git.test/acme/shop", "https://git.test/acme/shop.git/", "git@git.test:acme/shop.git"] {
        assert_eq!(site(url).as_deref(), Some("https://git.test"));
    }
    assert_eq!(site("ssh://git@git.test:2222/acme/shop").as_deref(), Some("https://git.test"));
    assert_eq!(site("http://ada@git.test:3000/code/acme/shop").as_deref(), Some("http://git.test:3000/code"));
    for url in ["./git.test/acme/shop", "https://git.test/shop", "git@git.test:shop", "file:///acme/shop", "a.b/../c"] {
        assert_eq!(site(url), None, "{url}");
    }
}
