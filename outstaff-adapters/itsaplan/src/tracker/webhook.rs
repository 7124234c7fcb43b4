//! Deliveries. They come in any order and name no actor, so each is only a cue to read the feed.

use outstaff_core::event::Cue;
use outstaff_http::is_signed;
use outstaff_ports::{Delivery, Rejection, Secret};
use serde::Deserialize;

#[derive(Deserialize)]
struct Event {
    event: String,
    data: Subject,
}

#[derive(Deserialize)]
struct Subject {
    identifier: Option<String>,
}

/// The signature's time is not weighed: a delivery that comes again only causes another read.
pub(super) fn receive(secret: &Secret, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
    let signature = delivery.header("x-itsaplan-signature").unwrap_or_default();
    let part = |name| signature.split(',').find_map(|part| part.trim().strip_prefix(name));
    let (time, digest) = part("t=").zip(part("v1=")).ok_or(Rejection::BadSignature)?;
    if !is_signed(secret, &[time.as_bytes(), b".", &delivery.body], digest) {
        return Err(Rejection::BadSignature);
    }
    // A deleted issue takes its rows out of the feed, and leaves none.
    let Event { event, data } = delivery.json()?;
    Ok(Vec::from_iter(data.identifier.filter(|_| event == "issue.deleted").map(|key| Cue::Ticket(key.into()))))
}
