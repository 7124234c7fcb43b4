use outstaff_core::chat::Reach;
use outstaff_fixtures::chat::Who::{Bot, Human, Rae, Sam, Stranger};
use outstaff_fixtures::chat::{ChatService, Synapse, hear_until};
use outstaff_ports::Post;
use serde_json::json;

use crate::port;

#[tokio::test]
#[ignore = "needs Synapse"]
async fn gaps_are_filled_also_in_a_room_that_was_joined_before_a_kill() {
    let synapse = Synapse::accounts();
    let sam = port(&synapse, Sam).await;
    let stored = sam.inbox(None).await.unwrap().cursor;
    let room = synapse.direct(Human, Sam);
    let say_many =
        |what: &str| (0..25).map(|n| synapse.say(Human, &room, None, &[], &format!("{what} {n}"))).collect::<Vec<_>>();
    let heard = async |cursor: &mut _, last: &str| {
        hear_until(&*port(&synapse, Sam).await, cursor, last).await.into_iter().map(|it| it.id).collect::<Vec<_>>()
    };
    let (early, mut cursor) = (say_many("early"), stored.clone());
    assert_eq!(heard(&mut cursor, "early 24").await, early);
    let late = say_many("late");
    assert_eq!(heard(&mut cursor, "late 24").await, late);
    assert_eq!(heard(&mut stored.clone(), "late 24").await, [early, late].concat());
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn only_a_trusted_humans_invitation_is_accepted_and_the_past_is_not_news() {
    let synapse = Synapse::accounts();
    let sam = port(&synapse, Sam).await;
    let mut cursor = sam.inbox(None).await.unwrap().cursor;
    synapse.say(Stranger, &synapse.direct(Stranger, Sam), None, &[], "Let me in.");
    let room = synapse.channel(&[Human]);
    synapse.say(Human, &room, None, &[Sam], "Before the invitation.");
    synapse.call(Human, "POST", &format!("rooms/{room}/invite"), json!({ "user_id": synapse.login(Sam) }));
    synapse.say(Human, &room, None, &[], "After it.");
    assert_eq!(hear_until(&*sam, &mut cursor, "After it.").await.len(), 1);
    assert_eq!(synapse.call(Sam, "GET", "joined_rooms", json!({}))["joined_rooms"], json!([room]));
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn only_mentions_are_heard_in_a_channel() {
    let synapse = Synapse::accounts();
    let (sam, room) = (port(&synapse, Sam).await, synapse.channel(&[Human, Sam, Bot]));
    let mut cursor = sam.inbox(None).await.unwrap().cursor;
    let lunch = synapse.say(Human, &room, None, &[], "Lunch, Sam?");
    let edit = json!({
        "msgtype": "m.text",
        "body": "* Dinner?",
        "m.mentions": { "user_ids": [synapse.login(Sam)] },
        "m.relates_to": { "rel_type": "m.replace", "event_id": lunch },
    });
    synapse.send(Human, &room, "m.room.message", edit);
    synapse.say(Bot, &room, None, &[Sam], "beep");
    synapse.say(Human, &room, Some(&lunch), &[Sam], "and you?");
    let heard = hear_until(&*sam, &mut cursor, "and you?").await;
    let outline: Vec<_> = heard.iter().map(|it| (&*it.text, it.reach, it.author.bot, it.thread.as_ref())).collect();
    assert_eq!(outline, [("beep", Reach::Mention, true, None), ("and you?", Reach::Mention, false, Some(&lunch))]);
    sam.acknowledge(&room, &heard[1].id).await.unwrap();
    assert_eq!(synapse.read(&room, Some(&lunch)).pop().unwrap().seen_by, [Sam]);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn an_encrypted_room_is_reported_and_a_plain_one_offered() {
    let synapse = Synapse::accounts();
    let sam = port(&synapse, Sam).await;
    let (direct, group) = (synapse.direct(Human, Sam), synapse.channel(&[Human, Sam, Rae]));
    let mut cursor = sam.inbox(None).await.unwrap().cursor;
    let mut whisper = async |room| {
        let sealed = json!({ "algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "AwgA", "session_id": "s" });
        synapse.send(Human, room, "m.room.encrypted", sealed);
        let inbox = sam.inbox(Some(cursor.clone())).await.unwrap();
        cursor = inbox.cursor;
        inbox.messages
    };
    for room in [&direct, &group] {
        synapse.encrypt(room);
        let message = whisper(room).await.remove(0);
        assert_eq!((&message.channel, &*message.text), (room, ""));
        sam.post(room, Post::new(message.unreadable.unwrap())).await.unwrap();
        assert!(synapse.read(room, None)[0].text.contains("encrypted"));
    }
    assert_eq!((whisper(&direct).await.len(), whisper(&group).await.len()), (1, 0));
    let offered = &synapse.call(Human, "GET", "sync", json!({}))["rooms"]["invite"];
    let plain = sam.direct(&synapse.login(Human)).await.unwrap();
    assert_eq!(offered.as_object().unwrap().keys().collect::<Vec<_>>(), [plain.as_str()]);
}
