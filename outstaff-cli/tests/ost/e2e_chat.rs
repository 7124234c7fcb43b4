//! One story on each chat service: from a direct message to a ticket, a pull request and the report in that thread.

use outstaff_core::ids::{ChannelId, MessageId};
use outstaff_fixtures::chat::{ChatService, FakeSlack, Synapse, Who};
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, Up, gate, person};
use serde_json::{Value, json};

use crate::site;

const PINGS: &str = "<!channel> @room @everyone <b>now</b>";

/// Ada's side of a conversation with Sam.
trait Line {
    /// Starts a thread.
    fn write(&self, text: &str) -> MessageId;
    fn is_seen(&self, thread: &MessageId) -> bool;
    fn replies(&self, thread: &MessageId) -> Vec<String>;
}

struct BuiltIn<'a>(&'a Site);

impl BuiltIn<'_> {
    fn thread(&self, thread: &MessageId) -> Value {
        self.0.ost(&["chat", "sam", "--history", "--thread", thread.as_str()])
    }
}

impl Line for BuiltIn<'_> {
    fn write(&self, text: &str) -> MessageId {
        self.0.ost(&["chat", "sam", text])["id"].as_str().unwrap().into()
    }

    fn is_seen(&self, thread: &MessageId) -> bool {
        self.thread(thread)[0]["seen"] == true
    }

    fn replies(&self, thread: &MessageId) -> Vec<String> {
        self.thread(thread).as_array().unwrap()[1..].iter().map(|it| it["body"].as_str().unwrap().into()).collect()
    }
}

struct Outside<'a>(&'a dyn ChatService, ChannelId);

impl Line for Outside<'_> {
    fn write(&self, text: &str) -> MessageId {
        self.0.say(Who::Human, &self.1, None, &[], text)
    }

    fn is_seen(&self, thread: &MessageId) -> bool {
        self.0.read(&self.1, Some(thread))[0].seen_by == [Who::Sam]
    }

    fn replies(&self, thread: &MessageId) -> Vec<String> {
        let replies = self.0.read(&self.1, Some(thread)).into_iter().skip(1);
        let checked =
            replies.inspect(|it| assert_eq!((it.author, &it.pinged), (Who::Sam, &vec![self.0.login(Who::Human)])));
        checked.map(|reply| reply.text).collect()
    }
}

/// Each gate is a step at which the story can be killed.
fn script() -> Value {
    let run = |line: &str| json!({ "run": line });
    let file = format!("ost ticket create --title 'Say hi {PINGS}' --say 'Will do.'");
    json!([
        { "when": { "title": "^Please" }, "steps": [run(&gate("read")), run(&file), run(&gate("filed"))] },
        { "when": { "kind": "chat" }, "steps": [{ "say": format!("Nearly there. {PINGS}") }] },
        { "when": { "kind": "question" }, "steps": [{ "say": format!("In French. {PINGS}") }] },
        { "steps": [
            run(&gate("working")),
            run(OPEN_A_PULL_REQUEST),
            run(r#"grep -q 'In French' "$OUTSTAFF_PROMPT_FILE" || ost ask rae 'In which language?'"#),
            run(&gate("opened")),
            { "say": "It says hi." },
        ] },
    ])
}

fn team_on(site: &Site, service: &dyn ChatService, channel: &ChannelId) {
    let with_chat = |mut entry: Value, who| {
        entry["identities"]["chat"] = json!(service.login(who));
        entry
    };
    let ada = json!({ "name": "Ada", "identities": { "vcs": "ada", "tracker": "ada" } });
    let people = [with_chat(person("sam", "developer"), Who::Sam), with_chat(person("rae", "architect"), Who::Rae)];
    let chat: Value = serde_yaml::from_str(&service.integration()).unwrap();
    let changes = json!({
        "humans": [with_chat(ada, Who::Human)],
        "people": people,
        "integrations": { "chat": chat },
        "office": { "channel": channel },
    });
    site.team(changes, script());
    let of_office = service.tokens(Who::Office).into_iter().map(|(name, token)| (name.to_owned(), token));
    for (name, token) in service.secrets().into_iter().chain(of_office) {
        site.write(&format!("secrets/{name}"), token);
    }
}

/// Plays the story, and kills everything at each step of it.
fn play(site: &Site, line: &dyn Line, mut up: Up) -> Up {
    let restart = |up: Up| {
        up.kill();
        site.up()
    };
    let replies = |thread: &MessageId, count| {
        site.until("the reply is there", || Some(line.replies(thread)).filter(|it| it.len() >= count))
    };
    let request = line.write("Please say hi.");
    up = restart(up);
    site.until("the message has its eyes", || line.is_seen(&request).then_some(()));
    for step in ["read", "filed", "working", "opened"] {
        site.until(step, || site.path(&format!("shared/{step}.reached")).exists().then_some(()));
        up = restart(up);
        if step == "working" {
            let question = line.write("How is it going?");
            assert!(replies(&question, 1)[0].contains("Nearly there."));
            up = restart(up);
            site.until("the session is over", || (site.ost(&["work"]).as_array()?.len() == 1).then_some(()));
            assert_eq!(line.replies(&question).len(), 1);
        }
        site.write(&format!("shared/{step}"), "");
    }
    replies(&request, 2);
    up = restart(up);
    site.until_ticket("ACME-1", "review", "ada");
    let said = line.replies(&request);
    assert!(said.len() == 2 && said[0].ends_with("Will do. ACME-1") && said[1].contains("It says hi."), "{said:#?}");
    assert!(said[1].ends_with("PR #1 · ACME-1"), "{said:#?}");
    assert_eq!([["ticket", "list"], ["pr", "list"]].map(|list| site.ost(&list).as_array().unwrap().len()), [1, 1]);
    up
}

fn play_outside(service: &dyn ChatService) {
    let site = site();
    let channel = service.channel(&[Who::Human, Who::Stranger, Who::Bot, Who::Sam, Who::Office]);
    team_on(&site, service, &channel);
    let up = site.up();
    assert!(site.refused(&["chat", "sam", "Hi"]).contains("Write to the agent there"));
    let mut ignored = Vec::new();
    for who in [Who::Stranger, Who::Bot] {
        let direct = service.direct(who, Who::Sam);
        ignored.push((direct.clone(), service.say(who, &direct, None, &[], "Please say hi.")));
        ignored.push((channel.clone(), service.say(who, &channel, None, &[Who::Sam], "Please say hi.")));
    }
    let _up = play(&site, &Outside(service, service.direct(Who::Human, Who::Sam)), up);

    // A mention in a channel is answered there, and everything before it has been dealt with by then.
    let mention = service.say(Who::Human, &channel, None, &[Who::Sam], "Are you there?");
    site.until("the mention is answered", || (service.read(&channel, Some(&mention)).len() == 2).then_some(()));
    for (channel, message) in ignored {
        let thread = service.read(&channel, Some(&message));
        assert!(thread.len() == 1 && thread[0].seen_by.is_empty(), "{thread:#?}");
    }
    let mirrored: Vec<_> = service.read(&channel, None).into_iter().filter(|it| it.author == Who::Office).collect();
    assert!(mirrored.len() == 2 && mirrored[1].text.contains("In French."), "{mirrored:#?}");
    assert!(mirrored.iter().all(|said| said.pinged.is_empty()));
}

#[test]
fn e2e_built_in_chat() {
    let site = site();
    site.team(json!({ "people": [person("sam", "developer"), person("rae", "architect")] }), script());
    let _up = play(&site, &BuiltIn(&site), site.up());
    assert!(site.refused(&["--as", "mallory", "chat", "sam", "Hi"]).starts_with("person.unknown"));
}

#[test]
fn e2e_slack() {
    play_outside(&FakeSlack::start());
}

#[test]
#[ignore = "needs Synapse"]
fn e2e_matrix() {
    play_outside(&Synapse::accounts());
}
