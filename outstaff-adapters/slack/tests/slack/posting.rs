use std::time::Duration;

use outstaff_fixtures::chat::Who::{Human, Sam};
use outstaff_fixtures::chat::{ChatService, FakeSlack, Mishap, Said};
use outstaff_ports::{PortError, Post};

use crate::port;

async fn posted(post: Post) -> Vec<Said> {
    let slack = FakeSlack::start();
    let channel = slack.channel(&[Human, Sam]);
    port(&slack, Sam).await.post(&channel, post).await.unwrap();
    slack.read(&channel, None)
}

#[tokio::test]
async fn markdown_becomes_slacks_format() {
    let markdown = "# Plan\n\n**Bold**, *slanted*, ~~gone~~, `a<b` and [a link](https://a.test/?x=1&y=2).\n\n\
                    1. one\n   - inner\n2. two\n\n> quoted\n> twice\n\n```rust\nlet a = &b;\n```\nEnd.";
    let expected = "*Plan*\n\n*Bold*, _slanted_, ~gone~, `a&lt;b` and <https://a.test/?x=1&amp;y=2|a link>.\n\n\
                    1. one\n    • inner\n2. two\n\n> quoted\n> twice\n\n```\nlet a = &amp;b;\n```\n\nEnd.";
    assert_eq!(posted(Post::new(markdown)).await[0].text, expected);
}

#[tokio::test]
async fn only_the_listed_accounts_are_pinged() {
    let text = "Hi <!channel> <@U0RAE> &lt;!here&gt; [x](!everyone) [y](@U0RAE) ![z](#C1) `<!here>` \
                [a&gt;&lt;!here](https://a.test) [b](https://a.test/&gt;&lt;!here)\n\n<div><!subteam^S1></div>\n\n```\n<@U0RAE>";
    let said = posted(Post::new(text).mentioning("u0human".into()).mentioning("!channel".into())).await.remove(0);
    assert_eq!(said.pinged, ["U0HUMAN".into()]);
    assert_eq!(said.text.matches('<').count(), 2, "only the ping and one link are markup: {}", said.text);
}

#[tokio::test]
async fn code_stays_code_across_parts_and_only_the_first_pings() {
    let code = "if a < b && c > d {}\n".repeat(400);
    let parts = posted(Post::new(format!("```\n{code}```")).mentioning("U0HUMAN".into())).await;
    assert!(
        parts.len() > 2 && parts[1..].iter().all(|part| part.pinged.is_empty() && part.text.starts_with("```\nif"))
    );
    assert_eq!(parts.iter().map(|part| part.text.matches("if a &lt; b").count()).sum::<usize>(), 400);
}

#[tokio::test]
async fn a_repeat_after_a_lost_reply_posts_only_the_missing_parts() {
    let slack = FakeSlack::start();
    let channel = slack.direct(Human, Sam);
    let post = Post::new("word ".repeat(2000)).once("report");
    slack.plan("chat.postMessage", &[Mishap::None, Mishap::LostReply]);
    assert!(port(&slack, Sam).await.post(&channel, post.clone()).await.unwrap_err().is_outage());
    assert_eq!(slack.read(&channel, None).len(), 2);
    let first = port(&slack, Sam).await.post(&channel, post).await.unwrap();
    let parts = slack.read(&channel, None);
    assert_eq!((parts.iter().map(|part| part.text.matches("word").count()).sum(), &parts[0].id), (2000usize, &first));
}

#[tokio::test]
async fn rate_limits_are_obeyed() {
    let slack = FakeSlack::start();
    let (sam, channel) = (port(&slack, Sam).await, slack.direct(Human, Sam));
    slack.plan("chat.postMessage", &[Mishap::RateLimit(0), Mishap::None, Mishap::RateLimit(300)]);
    sam.post(&channel, Post::new("one")).await.unwrap();
    let limited = PortError::RateLimited { retry_after: Some(Duration::from_secs(300)) };
    assert_eq!(sam.post(&channel, Post::new("two")).await, Err(limited));
    assert_eq!(slack.read(&channel, None).len(), 1);
}

#[tokio::test]
async fn a_link_that_is_defined_in_another_part_is_kept() {
    let parts = posted(Post::new(format!("See [this][1].\n\n{}\n\n[1]: https://a.test", "word ".repeat(1000)))).await;
    assert!(parts.len() > 1 && parts[0].text.starts_with("See <https://a.test|this>."));
}
