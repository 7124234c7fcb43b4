//! A post as the messages that a service can take.

use outstaff_core::chat::Divisible;
use outstaff_core::ids::{ChannelId, Login};
use outstaff_core::limits::{BODY_BYTES, POST_PARTS, in_units};
use outstaff_ports::{PortError, PortResult, Post, random_token};
use sha2::{Digest, Sha256};

/// So little is sent whatever it renders to, so that splitting always ends.
const FEWEST_BYTES: usize = 16;

/// One message of a post.
pub struct Part<T> {
    /// The same for every repeat of a post that has a key, and otherwise never the same.
    pub key: String,
    /// The message in the service's form.
    pub content: T,
}

/// Splits a post into messages of at most `limit` bytes; there is at least one. `render` is given a stretch of Markdown
/// and the accounts to ping, and answers with the message and its size.
pub fn parts<T>(
    channel: &ChannelId,
    post: &Post,
    limit: usize,
    render: impl Fn(&str, &[Login]) -> (T, usize),
) -> PortResult<Vec<Part<T>>> {
    let text = post.text.trim_end();
    if text.is_empty() {
        return Err(PortError::Refused("The text is blank. Give it some words.".into()));
    }
    let too_long =
        |limit| PortError::Refused(format!("The text is longer than {limit}. Attach it to a ticket as a file."));
    if post.text.len() > BODY_BYTES {
        return Err(too_long(in_units(BODY_BYTES)));
    }
    let once = post.once.as_ref().map_or_else(|| random_token().expose().to_owned(), ToString::to_string);
    let thread = post.thread.as_ref().map_or("", |root| root.as_str());
    let key = hex::encode(&Sha256::digest(format!("{channel}\0{thread}\0{once}"))[..16]);

    let (whole, mut parts, mut start) = (Divisible::new(text), Vec::new(), 0);
    while start < text.len() {
        if parts.len() == POST_PARTS {
            return Err(too_long(format!("{POST_PARTS} messages")));
        }
        let mentions = if parts.is_empty() { &post.mentions[..] } else { &[] };
        let mut budget = limit;
        loop {
            let stretch = first_stretch(&text[start..], budget);
            let (content, size) = render(&whole.part(start..start + stretch.len()), mentions);
            if size <= limit || budget <= FEWEST_BYTES {
                if !stretch.trim().is_empty() {
                    parts.push(Part { key: format!("{key}-{}", parts.len()), content });
                }
                start += stretch.len();
                break;
            }
            budget = (budget * 3 / 4).max(FEWEST_BYTES);
        }
    }
    Ok(parts)
}

/// At most `budget` bytes, ending after a paragraph, a line or a word if one ends in the second half.
fn first_stretch(text: &str, budget: usize) -> &str {
    if text.len() <= budget {
        return text;
    }
    let most = &text[..text.floor_char_boundary(budget)];
    let mut ends = ["\n\n", "\n", " "].into_iter().filter_map(|gap| Some(most.rfind(gap)? + gap.len()));
    ends.find(|&end| end > budget / 2).map_or(most, |end| &most[..end])
}
