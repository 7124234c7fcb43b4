use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use outstaff_fixtures::chat::Who::{Human, Sam};
use outstaff_fixtures::chat::{ChatService, Exchange, FakeSlack, context, hear_until};
use outstaff_ports::Post;
use outstaff_slack::{SlackAdapter, agent_manifest, office_manifest};

use crate::port;

/// Makes every kind of call, and has every kind of event sent.
async fn exchanges(slack: &FakeSlack) -> Vec<Exchange> {
    let (sam, channel) = (port(slack, Sam).await, slack.channel(&[Human, Sam]));
    (0..10).for_each(|_| drop(slack.say(Human, &channel, None, &[], "Enough for a second page.")));
    let (direct, mut cursor) = (sam.direct(&slack.login(Human)).await.unwrap(), sam.inbox(None).await.unwrap().cursor);
    let root = sam.post(&direct, Post::new("Hello.").once("a")).await.unwrap();
    sam.post(&direct, Post::new("More.").in_thread(root.clone()).once("b")).await.unwrap();
    slack.say(Human, &channel, None, &[Sam], "In a channel.");
    let reply = slack.say(Human, &direct, Some(&root), &[], "In a thread.");
    hear_until(&*sam, &mut cursor, "In a thread.").await;
    for _ in 0..2 {
        sam.acknowledge(&direct, &reply).await.unwrap();
    }
    sam.seen_by(&direct, &reply).await.unwrap();
    sam.history(&direct, None, Some(reply), 10).await.unwrap();
    slack.exchanges()
}

/// A literal may have no field that its type lacks, so the compiler finds a wrong name as well as a wrong shape.
fn declaration(Exchange { name, request, answer }: &Exchange) -> String {
    let stem: String = name.split('.').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    match name.as_str() {
        "message" => format!("is<Omit<types.GenericMessageEvent, 'subtype'>>({answer});\n"),
        "app_mention" => format!("is<types.AppMentionEvent>({answer});\n"),
        _ => format!("is<api.{stem}Arguments>({request});\nis<api.{stem}Response>({answer});\n"),
    }
}

#[tokio::test]
#[ignore = "needs TypeScript and Slack's types"]
async fn requests_replies_events_and_manifests_have_slacks_types() {
    let packages = std::env::var_os("OUTSTAFF_TEST_SLACK_TYPES").map(PathBuf::from);
    let packages =
        packages.expect("OUTSTAFF_TEST_SLACK_TYPES must name a node_modules; `bash .ci/run test NAME` sees to that");
    let slack = FakeSlack::start();
    let (exchanges, team) = (exchanges(&slack).await, context(&slack, &SlackAdapter, Sam, None).team);
    assert_eq!(exchanges.iter().map(|it| &it.name).collect::<BTreeSet<_>>().len(), 12, "ten methods and two events");

    let mut source = "import type * as api from '@slack/web-api';\nimport type * as types from '@slack/types';\n\
                      declare function is<T>(value: T): void;\n\
                      // @ts-expect-error\nis<api.ChatPostMessageArguments>({ channel: 'C', text: 't', thread: 'x' });\n"
        .to_owned();
    source.extend(exchanges.iter().map(declaration));
    for manifest in [agent_manifest(team.person(&"sam".into()).unwrap()), office_manifest(&team)] {
        source += &format!("is<api.AppsManifestCreateArguments['manifest']>({manifest});\n");
    }
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(&packages, folder.path().join("node_modules")).unwrap();
    std::fs::write(folder.path().join("exchanges.ts"), source).unwrap();
    let checked = Command::new(packages.join(".bin/tsc"))
        .args(["--noEmit", "--strict", "--skipLibCheck", "--pretty", "--module", "nodenext", "exchanges.ts"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stdout));
}
