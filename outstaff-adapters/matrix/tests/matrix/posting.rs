use outstaff_fixtures::chat::Who::{Human, Rae, Sam};
use outstaff_fixtures::chat::{ChatService, Synapse};
use outstaff_ports::Post;
use outstaff_ports::contract::workplace::eventually;
use serde_json::json;

use crate::port;

#[tokio::test]
#[ignore = "needs Synapse"]
async fn only_the_listed_accounts_are_pinged_and_html_stays_text() {
    let synapse = Synapse::accounts();
    let (sam, room, ada) = (port(&synapse, Sam).await, synapse.channel(&[Sam, Human, Rae]), synapse.login(Human));
    let text =
        format!("**Hi** @room {ada} <b>x</b> [a](https://matrix.to/#/{ada}) [b](javascript:x) ![c](https://a.test/c)");
    let sly = sam.post(&room, Post::new(text)).await.unwrap();
    let ping = sam.post(&room, Post::new("Ready.").mentioning(ada.clone())).await.unwrap();

    let event = synapse.call(Human, "GET", &format!("rooms/{room}/event/{sly}"), json!({}));
    let html = format!(
        "<p><strong>Hi</strong> @room {ada} &lt;b&gt;x&lt;/b&gt; a (https://matrix.to/#/{ada}) b (javascript:x) \
         <a href=\"https://a.test/c\">c</a></p>"
    );
    assert_eq!(event["content"]["formatted_body"], html);
    let highlights = eventually("a highlight", async || {
        let answer = synapse.call(Human, "GET", "notifications?only=highlight", json!({}));
        answer["notifications"].as_array().filter(|all| !all.is_empty()).cloned()
    });
    assert_eq!(highlights.await.iter().map(|it| &it["event"]["event_id"]).collect::<Vec<_>>(), [ping.as_str()]);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_rate_limit_is_waited_out() {
    let synapse = Synapse::accounts();
    let (sam, room) = (port(&synapse, Sam).await, synapse.channel(&[Human, Sam]));
    synapse.throttle(Sam);
    for text in ["one", "two", "three"] {
        sam.post(&room, Post::new(text)).await.unwrap();
    }
    assert_eq!(synapse.read(&room, None).iter().map(|it| &*it.text).collect::<Vec<_>>(), ["one", "two", "three"]);
}
