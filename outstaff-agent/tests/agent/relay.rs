//! The chat relay.

use outstaff_core::chat::OFFICE_AWAY;
use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use serde_json::json;

use crate::harness::{World, hear, soon};

#[tokio::test]
async fn a_first_start_is_over_only_once_the_office_has_the_place_to_read_from() {
    let mut world = World::new().await;
    world.welcome.chat_cursor = None;
    let starting = tokio::spawn(world.builder("sam").start(world.stop.clone()));
    let mut office = world.connection().await;
    let (id, ()) = hear!(office, AgentMessage::ChatCursor { .. } => ());
    assert!(!starting.is_finished());
    office.reply(id, OfficeMessage::Ok {});
    soon(starting).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_message_gets_its_eyes_and_its_author_is_told_when_the_office_does_not_take_it() {
    let (world, _agent, mut office) = World::started().await;
    let sent = world.data("chat", json!({ "handle": "sam", "message": "Hello" })).await;
    let (_unanswered, text) = hear!(office, AgentMessage::ChatMessage(message) => message.text);
    hear!(office, AgentMessage::ChatCursor { .. } => ());
    let history = json!({ "handle": "sam", "history": true });
    assert_eq!((text.as_str(), &world.data("chat", history.clone()).await[0]["seen"]), ("Hello", &json!(true)));

    let chat = world.ada.chat.as_ref().unwrap();
    let now = chat.inbox(None).await.unwrap().cursor;
    soon(world.clock.skipping(30, chat.nudged(&now))).await;
    let told = world.data("chat", history).await[1].take();
    assert_eq!((&told["body"], &told["thread"]), (&json!(OFFICE_AWAY), &sent["id"]));
}
