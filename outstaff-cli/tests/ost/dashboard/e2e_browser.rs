use outstaff_fixtures::browser::{Browser, ENTER};
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, gate, round};
use serde_json::{Value, json};

use super::Reader;
use super::pages::with_markup_everywhere;
use crate::site;

const NO_COMPLAINTS: [Value; 0] = [];

const MEND: &str = r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt" && echo please >> "$OUTSTAFF_TICKET.txt" && git commit -q -a -m Mend && git push -q origin HEAD"#;

fn signed_in(site: &Site) -> Browser {
    let browser = Browser::start();
    browser.open(site.ost(&["open"])["url"].as_str().unwrap());
    browser
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_ticket_is_filed_followed_reviewed_on_a_line_and_merged() {
    let site = site();
    let rounds = [
        round(json!({ "kind": "assigned" }), &["echo Looking around", &gate("go"), OPEN_A_PULL_REQUEST]),
        round(json!({ "kind": "review_feedback" }), &[MEND]),
    ];
    site.team(json!({ "repos": [site.repo(json!({ "checks": ["echo All good"] }))] }), json!(rounds));
    let _up = site.up();
    let browser = signed_in(&site);
    browser.until_shown("main", "Nothing waits for you");
    browser.type_in("body", "n");
    browser.type_in("input[name=title]", &format!("Say hi{ENTER}"));

    browser.click(".timeline a[href='rounds/w1']");
    browser.until_shown(".transcript .result", "Looking around");
    site.write("shared/go", "");
    browser.until_shown("aside", "Handed back as done");
    browser.until_shown("#side .count", "1");

    browser.type_in("body", "gn");
    browser.click("#waiting-ACME-1 a.button");
    browser.click(".line.added > button");
    browser.type_in(".draft textarea", "Say please too.");
    browser.click("#review [data-options*=request_changes]");
    browser.until_shown(".thread", "Say please too.");
    browser.until_shown(".line.added", "please");
    let prompt = site.read("shared/prompt");
    assert!(prompt.contains("ACME-1.txt:1") && prompt.contains("Say please too."), "{prompt}");

    site.until_ticket("ACME-1", "review", "ada");
    browser.click("#review [data-options*=approve]");
    browser.click("#merge button.primary");
    browser.until_shown(".heading", "Merged");
    browser.click(".check a");
    browser.until_shown("pre", "All good");
    browser.type_in("body", "gb");
    browser.until_shown("#column-done", "Say hi");
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn what_is_being_typed_outlasts_changes_refusals_and_a_restart() {
    let site = site();
    site.team(json!({}), json!([]));
    let up = site.up();
    site.file("Mine", "ada");
    let browser = signed_in(&site);
    browser.type_in("#find", &format!("acme-1{ENTER}"));
    browser.type_in("#comment textarea", "Half a thought");
    let typing = || browser.run("return [document.activeElement.name, document.activeElement.value]");

    site.ost(&["ticket", "edit", "ACME-1", "--body", "Now with a description."]);
    site.ost(&["ticket", "comment", "ACME-1", "From the terminal."]);
    site.ost(&["ticket", "move", "ACME-1", "blocked"]);
    browser.until_shown(".heading", "Blocked");
    browser.until_shown(".timeline", "From the terminal.");
    assert_eq!(typing(), json!(["body", "Half a thought"]));
    assert_eq!(browser.run("return document.querySelector('#move select').value"), "blocked");
    assert_eq!(browser.complaints(), NO_COMPLAINTS);

    let port = up.url.rsplit(':').next().unwrap().to_owned();
    drop(up);
    browser.click("#comment button");
    browser.until_shown("#toast", "The office did not take that.");
    let _up = site.start(&["up", "--json", "--port", &port]);
    site.ost(&["ticket", "move", "ACME-1", "ready"]);
    browser.until_shown(".heading", "Ready");
    browser.click("#comment button");
    browser.until_shown(".timeline", "Half a thought");
    assert_eq!(site.ost(&["ticket", "show", "ACME-1"])["comments"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_queue_is_reordered_and_a_paused_agent_resumed() {
    let site = site();
    let step = r#"echo "$OUTSTAFF_TICKET" >> "$SHARED/order"; ost ticket move "$OUTSTAFF_TICKET" done"#;
    site.team(json!({}), json!([round(json!({}), &[step])]));
    let _up = site.up();
    let browser = signed_in(&site);
    browser.type_in("body", "gt");
    browser.click("#agent-sam header button");
    browser.until_shown("#agent-sam", "Paused");
    ["One", "Two", "Three"].into_iter().for_each(|title| _ = site.file(title, "sam"));
    browser.click("#item-w3 [title='Run next']");
    browser.until_shown(".queue li:first-child", "Three");
    browser.click("#agent-sam header button");
    browser.until_shown(".queue", "Nothing to do");
    assert_eq!(site.read("shared/order"), "ACME-3\nACME-1\nACME-2\n");
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn no_page_runs_or_fetches_what_people_wrote() {
    let site = site();
    let up = with_markup_everywhere(&site);
    let browser = signed_in(&site);
    let base = browser.run("return document.baseURI");
    let mut paths = Vec::from_iter(Reader::of(&up).every_page().into_keys());
    paths.dedup_by(|path, before| ["/why/", "/board?"].iter().any(|it| path.starts_with(it) && before.starts_with(it)));
    for path in paths {
        browser.open(&format!("{}{}", base.as_str().unwrap(), &path[1..]));
        assert_eq!(browser.run("return document.querySelectorAll('main :is(img, script)').length"), 0, "{path}");
        assert_eq!(browser.complaints(), NO_COMPLAINTS, "{path}");
    }
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_round_is_sent_a_message_stopped_and_taken_up_again() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[&gate("go"), OPEN_A_PULL_REQUEST])]));
    let _up = site.up();
    site.file("Say hi", "sam");
    site.until("it runs", || site.path("shared/go.reached").exists().then_some(()));
    let browser = signed_in(&site);
    browser.click("aside .beneath a");
    browser.type_in("#tell textarea", "Keep it short.");
    browser.click("#tell button");
    browser.until_shown(".transcript .told", "Keep it short.");
    browser.click("#stop button");
    browser.until_shown(".reason", "Stopped by Ada");
    site.write("shared/go", "");
    browser.type_in("#tell textarea", "Go on.");
    browser.click("#tell button");
    site.until_ticket("ACME-1", "review", "ada");
    assert_eq!(browser.complaints(), NO_COMPLAINTS);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_new_title_leaves_a_description_that_was_written_meanwhile() {
    let site = site();
    site.team(json!({}), json!([]));
    let _up = site.up();
    site.ost(&["ticket", "create", "--title", "Mine", "--body", "A first thought."]);
    let browser = signed_in(&site);
    let base = browser.run("return document.baseURI");
    browser.open(&format!("{}tickets/ACME-1/edit", base.as_str().unwrap()));
    site.ost(&["ticket", "edit", "ACME-1", "--body", "A second thought."]);
    browser.type_in("input[name=title]", &format!(" too{ENTER}"));
    browser.until_shown(".heading", "too");
    browser.until_shown(".description", "A second thought.");
}
