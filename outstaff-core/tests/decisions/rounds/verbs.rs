use outstaff_core::permissions::Profile;
use outstaff_core::round::may_change;
use outstaff_core::team::{Member, StockRole, System};
use outstaff_core::ticket::{Status, Ticket};
use outstaff_core::verbs::{self, ALL, TEXT_LIMIT, Verb, answers, lookup};
use serde_json::json;

use super::{person, pr, show, table, team};

#[test]
fn every_verb_with_its_options() {
    insta::assert_snapshot!(table(ALL.iter().map(|verb| {
        assert_eq!(verb.name.trim_start_matches("question_"), verb.words.join("_"));
        let options = verb.options.iter().map(|option| {
            let name = if option.positional { option.name.to_uppercase() } else { format!("--{}", option.name) };
            if option.required { name } else { format!("[{name}]") }
        });
        (verb.name, [verb.command()].into_iter().chain(options).collect::<Vec<_>>().join(" "))
    })));
}

#[test]
fn a_schema() {
    insta::assert_snapshot!(format!("{:#}", verbs::find("handback").unwrap().schema()));
}

#[test]
fn options_are_read_or_refused_with_a_remedy() {
    let calls = [
        ("pr_review", json!({ "number": 4, "request_changes": true, "body": "Why?", "repo": null })),
        ("me", json!(null)),
        ("pr_review", json!({ "comment": ["a:b.rs:3:See 1:2: here"] })),
        ("pr_review", json!({ "comment": ["cart.rs:Why?"] })),
        ("ticket_edit", json!({ "key": "A-1", "field": ["points=NaN"] })),
        ("ticket_attach", json!({ "key": "A-1", "file": "/home/ada/notes.md" })),
        ("ticket_craete", json!({})),
        ("ticket_create", json!({ "titel": "Fix" })),
        ("ticket_create", json!({ "title": "Fix", "colour": "red" })),
        ("ticket_create", json!({ "title": " " })),
        ("ticket_create", json!(["Fix"])),
        ("me", json!({ "\u{1b}[2J": 1 })),
        ("pr_merge", json!({ "number": -1 })),
        ("pr_merge", json!({ "number": 4, "method": "fast" })),
        ("pr_open", json!({ "title": "Fix", "draft": "yes" })),
    ];
    let calls = calls.map(|(name, options)| (format!("{name} {options}"), show(Verb::parse(name, options))));
    insta::assert_snapshot!(table(calls));

    let too_long = Verb::parse("ticket_create", json!({ "title": "x".repeat(TEXT_LIMIT + 1) }));
    assert_eq!(too_long.unwrap_err().code, "option.too_long");
}

#[test]
fn names_are_looked_up_or_refused_with_a_remedy() {
    let team = team();
    let dot = Member::Agent(person(&team, "dot"));
    let sam = Member::Agent(person(&team, "sam"));
    let people = ["sam", "@Sam", "sam-bot", "ada lovelace", "ADA-GH", "me", "none", "Bo", "sma", "zebedee"];
    let people = people.map(|who| (format!("who {who}"), show(lookup::assignee(&team, sam, who))));
    let humans = [None, Some("bo"), Some("sam")].map(|who| (format!("as {who:?}"), show(lookup::human(&team, who))));
    let statuses =
        ["Done", "in review", "reveiw", "unmapped"].map(|it| (format!("status {it}"), show(lookup::status(&team, it))));
    let repos = [Some("docs"), Some("doc"), None]
        .map(|name| (format!("repo {name:?}"), show(lookup::repo(&team, dot, name).map(|repo| &repo.name))));
    insta::assert_snapshot!(table(people.into_iter().chain(humans).chain(statuses).chain(repos)));
}

#[test]
fn the_team() {
    let answer = verbs::team_answer(&team());
    insta::assert_snapshot!(format!("{}\n{}", answer.text, answer.data["people"][0]));
}

#[test]
fn an_answers_text_is_safe_on_a_terminal_and_its_data_is_as_written() {
    let title = "Ошибка \u{1b}[2J\nвхода";
    let answer = answers::pr_list(&[(pr(json!({ "title": title })).pr, Some("ACME-1".into()))]);
    assert_eq!(answer.text, "shop#4 \"Ошибка �[2J входа\" (open, by sam, fix/ACME-1-totals into stable, for ACME-1)");
    assert_eq!(answer.data[0]["title"], title);
}

#[test]
fn an_agent_mentions_only_the_team() {
    let texts = [
        "@stranger, @org/all and &#64;other",
        "@sam and @ada-gh",
        "`@code` but `@open",
        "```\n@code\n```\n@after",
        "a@example.com https://example.com/@page",
    ];
    let team = team();
    insta::assert_snapshot!(table(texts.map(|text| {
        let published = verbs::within_team(&team, System::Vcs, text);
        assert_eq!(verbs::within_team(&team, System::Vcs, &published), published);
        (format!("{text:?}"), format!("{published:?}"))
    })));
}

#[test]
fn titles_are_similar_when_most_of_their_words_are_shared() {
    let ticket = |key: &str, title| Ticket::new(key.into(), title, Status::Ready);
    let similar = |old, new| !verbs::Titles::of(vec![ticket("A-1", old)]).add(&ticket("A-2", new)).is_empty();
    assert!(similar("Login", "The login"));
    assert!(similar("Fix the cart total", "fix cart total rounding"));
    assert!(!similar("Fix cart", "Fix cart total"));
    assert!(!similar("The", "A"));
}

#[test]
fn an_agent_changes_only_its_own_pull_requests() {
    let team = team();
    let (sam, mut pr) = (person(&team, "sam"), pr(json!({})).pr);
    pr.author = sam.identities.vcs.clone().unwrap();
    assert_eq!(may_change(sam, &pr), Ok(()));
    assert_eq!(may_change(person(&team, "dot"), &pr).unwrap_err().code, "pr.not_yours");
}

#[test]
fn every_roles_tools_are_brief() {
    let with_every_port = super::TEAM.replace("vcs: local,", "vcs: local, knowledge: local,");
    let team = serde_yaml::from_str(&with_every_port).unwrap();
    let mut person = person(&team, "sam").clone();
    for (role, chats) in StockRole::ALL.iter().flat_map(|role| [(role, false), (role, true)]) {
        person.role = role.id();
        let profile = if chats { Profile::Chat } else { team.profile(&person) };
        let tools = ALL.iter().filter(|verb| verb.is_tool(&team, &person, profile));
        let tools = tools.map(|it| json!({ "name": it.name, "description": it.about, "input_schema": it.schema() }));
        let size = json!(tools.collect::<Vec<_>>()).to_string().len();
        println!("{role} {profile} {size}");
        assert!((1000..7000).contains(&size), "{role} under {profile}: {size}");
    }
}
