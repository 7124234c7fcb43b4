use std::time::Duration;

use outstaff_core::chat::{ChatMessage, Reach};
use outstaff_fixtures::chat::Who::{Bot, Human, Sam, Stranger};
use outstaff_fixtures::chat::{ChatService, FakeSlack, context, hear_until};
use outstaff_ports::contract::workplace::eventually;
use outstaff_slack::SlackAdapter;

use crate::port;

fn texts(messages: &[ChatMessage]) -> Vec<&str> {
    messages.iter().map(|message| &*message.text).collect()
}

#[tokio::test]
async fn only_mentions_are_heard_in_a_channel_and_come_as_markdown() {
    let slack = FakeSlack::start();
    let (sam, channel) = (port(&slack, Sam).await, slack.channel(&[Human, Sam]));
    let mut cursor = sam.inbox(None).await.unwrap().cursor;
    slack.say(Human, &channel, None, &[], "Lunch?");
    slack.say(Human, &channel, None, &[Sam], "ask <@U0RAE> in <#C1|ops> if a &lt; b &amp;amp; <https://a.test|this>");
    let heard = hear_until(&*sam, &mut cursor, "ask @U0RAE in #ops if a < b &amp; [this](https://a.test)").await;
    assert_eq!(heard.iter().map(|message| message.reach).collect::<Vec<_>>(), [Reach::Mention]);
    assert_eq!(sam.history(&channel, None, Some(heard[0].id.clone()), 5).await.unwrap()[0].reach, Reach::Overheard);
    eventually("the acknowledgement", async || (slack.unacknowledged() == 0).then_some(())).await;
}

#[tokio::test]
async fn reconnects_and_redeliveries_lose_and_double_nothing() {
    let slack = FakeSlack::start();
    let (sam, channel) = (port(&slack, Sam).await, slack.direct(Human, Sam));
    let mut cursor = sam.inbox(None).await.unwrap().cursor;
    for (with_warning, in_the_gap, after) in [(true, "one", "two"), (false, "three", "four")] {
        slack.hang_up(with_warning);
        slack.say(Human, &channel, None, &[], in_the_gap);
        assert_eq!(texts(&hear_until(&*sam, &mut cursor, in_the_gap).await), [in_the_gap]);
        slack.redeliver();
        slack.say(Human, &channel, None, &[], after);
        assert_eq!(texts(&hear_until(&*sam, &mut cursor, after).await), [after]);
    }
}

#[tokio::test]
async fn a_new_conversation_is_not_lost_to_a_kill_after_the_acknowledgement() {
    let slack = FakeSlack::start();
    let sam = port(&slack, Sam).await;
    let mut stored = sam.inbox(None).await.unwrap().cursor;
    let channel = slack.direct(Human, Sam);
    slack.say(Human, &channel, None, &[], "first");
    eventually("the acknowledgement", async || (slack.unacknowledged() == 0).then_some(())).await;
    drop(sam);
    (0..250).for_each(|number| drop(slack.say(Human, &channel, None, &[], &number.to_string())));
    slack.skip(Duration::from_secs(7 * 24 * 3600));
    let heard = hear_until(&*port(&slack, Sam).await, &mut stored, "249").await;
    assert_eq!((heard.len(), &*heard[0].text), (251, "first"));
    assert!(stored.as_str().len() < 100, "a cursor forgets what is settled: {stored}");
}

#[tokio::test]
async fn listening_asks_for_no_history() {
    let slack = FakeSlack::start();
    let (sam, channel) = (port(&slack, Sam).await, slack.direct(Human, Sam));
    let mut cursor = sam.inbox(None).await.unwrap().cursor;
    let before = slack.exchanges().len();
    slack.say(Human, &channel, None, &[], "hello");
    hear_until(&*sam, &mut cursor, "hello").await;
    assert_eq!(slack.exchanges()[before..].iter().map(|it| &*it.name).collect::<Vec<_>>(), ["message", "users.info"]);
}

#[tokio::test]
async fn bots_guests_and_other_workspaces_are_not_trusted() {
    let slack = FakeSlack::start();
    let (sam, team) = (port(&slack, Sam).await, context(&slack, &SlackAdapter, Sam, None).team);
    let actor = async |who| {
        let channel = slack.direct(who, Sam);
        slack.say(who, &channel, None, &[], "hello");
        sam.history(&channel, None, None, 1).await.unwrap()[0].actor(&team)
    };
    assert!(actor(Human).await.is_trusted_human());
    assert!(actor(Stranger).await.is_untrusted());
    assert!(actor(Bot).await.is_automation());
    slack.mark(Human, "is_restricted", true);
    assert!(actor(Human).await.is_untrusted());
    slack.mark(Human, "is_restricted", false);
    slack.mark(Human, "team_id", "T0OTHER");
    assert!(actor(Human).await.is_untrusted());
}
