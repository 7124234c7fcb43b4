use std::collections::HashMap;
use std::sync::Arc;

use outstaff_fixtures::chat::Who::{Human, Office, Sam};
use outstaff_fixtures::chat::{ChatService, FakeSlack, context};
use outstaff_ports::{Acting, Adapter, AdapterContext, PortError, Post, Secret};
use outstaff_slack::{SlackAdapter, agent_manifest};

fn with(context: &AdapterContext, secrets: &[(&str, &str)]) -> AdapterContext {
    let secrets: HashMap<String, Secret> = secrets.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    AdapterContext { secrets: Arc::new(secrets), ..context.clone() }
}

/// What must be set up before the inbox can be read.
async fn lack(context: AdapterContext) -> Option<String> {
    match async { SlackAdapter.chat(&context).await?.inbox(None).await }.await {
        Ok(_) => None,
        Err(PortError::NotSetUp(what)) => Some(what),
        Err(other) => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn an_agent_needs_its_own_tokens() {
    let slack = FakeSlack::start();
    let sam = context(&slack, &SlackAdapter, Sam, None);
    let (raes, app) = (("SLACK_BOT_TOKEN", "xoxb-Rae"), ("SLACK_APP_TOKEN", "xapp-Sam"));
    let own = ("SLACK_BOT_TOKEN_SAM", "xoxb-Sam");
    assert!(lack(with(&sam, &[])).await.unwrap().contains("SLACK_BOT_TOKEN_SAM"));
    assert!(lack(with(&sam, &[raes, app])).await.unwrap().contains("that of U0RAE"));
    assert!(lack(with(&sam, &[own, ("SLACK_APP_TOKEN", "xapp-old")])).await.unwrap().contains("SLACK_APP_TOKEN"));
    assert_eq!(lack(with(&sam, &[raes, own, app])).await, None);
}

#[tokio::test]
async fn only_an_office_with_a_channel_needs_a_token() {
    let slack = FakeSlack::start();
    let channel = slack.channel(&[Human, Office]);
    let (quiet, mirroring) =
        (context(&slack, &SlackAdapter, Office, None), context(&slack, &SlackAdapter, Office, Some(&channel)));
    for context in [with(&quiet, &[]), with(&mirroring, &[]).acting_as(Acting::Human(0))] {
        let refusal = SlackAdapter.chat(&context).await.unwrap().post(&channel, Post::new("Hello.")).await;
        assert!(matches!(refusal, Err(PortError::Unsupported(_))));
    }
    assert!(lack(with(&mirroring, &[])).await.unwrap().contains("SLACK_OFFICE_BOT_TOKEN"));
    SlackAdapter.chat(&mirroring).await.unwrap().post(&channel, Post::new("Sam asks Rae.").once("q")).await.unwrap();
    assert_eq!(slack.read(&channel, None)[0].author, Office);
}

#[test]
fn a_manifest_lets_people_write_to_the_agent() {
    let team = context(&FakeSlack::start(), &SlackAdapter, Sam, None).team;
    let manifest = agent_manifest(team.person(&"sam".into()).unwrap());
    assert_eq!(manifest["features"]["bot_user"]["display_name"], "sam");
    assert_eq!(manifest["features"]["app_home"]["messages_tab_read_only_enabled"], false);
    assert_eq!(manifest["settings"]["socket_mode_enabled"], true);
}
