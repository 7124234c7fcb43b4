use outstaff_core::team::Member;
use outstaff_core::verbs::{self, ALL, TEXT_LIMIT, Verb, answers, lookup};
use serde_json::json;

use super::{person, pr, show, table, team};

#[test]
fn every_verb_with_its_options() {
    insta::assert_snapshot!(table(ALL.iter().map(|verb| {
        assert_eq!(verb.name, verb.words.join("_"));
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
