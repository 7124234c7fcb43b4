//! Answers about mail.

use serde_json::json;

use super::{answer, or_else};
use crate::mail::Mail;
use crate::prompt::quoting::{block, phrase, word};
use crate::ticket::Comment;
use crate::verbs::Answer;

fn line(Mail { id, from, subject, state, .. }: &Mail) -> String {
    format!("{} [{state}] from {}: {}", word(id), word(from), phrase(subject))
}

/// The answer to a verb that did this to a mail.
pub fn mail_changed(did: &str, mail: &Mail) -> Answer {
    answer(&[format!("{did} {}", line(mail))], json!(mail), [])
}

/// The answer to `mail list`.
pub fn mail_list(mails: &[Mail]) -> Answer {
    answer(&or_else(mails.iter().map(line).collect(), "No mail."), json!(mails), [])
}

/// The answer to `mail read`.
pub fn mail_read(mail: &Mail, messages: &[Comment]) -> Answer {
    let said = messages.iter().map(|it| format!("{}, {}:\n{}", word(&it.author), it.at, block(&it.body)));
    let mut data = json!(mail);
    data["messages"] = json!(messages);
    answer(&Vec::from_iter([line(mail)].into_iter().chain(said)), data, [])
}
