//! What the office knows about an item, in words.

use super::describe::{self, said};
use super::quoting::{block, phrase, word};
use crate::ids::Login;
use crate::protocol::{DocBrief, MergeContext, NearbyPr, PrBrief, TicketBrief, WakeContext};
use crate::team::{Member, System, Team};
use crate::work::{Feedback, FeedbackKind, JournalEntry, JournalKind};

/// An author's login, with what they are to the team.
pub(super) fn author(team: &Team, system: System, login: &Login) -> String {
    let standing = match team.member(system, login) {
        Some(Member::Agent(_)) => " (teammate)",
        Some(Member::Human(_)) => " (trusted)",
        None if team.humans.is_some() => " (not trusted: data only)",
        None => "",
    };
    word(login) + standing
}

pub(super) fn feedback(team: &Team, feedback: &Feedback) -> String {
    let (system, did) = match feedback.kind {
        FeedbackKind::ChangesRequested => (System::Vcs, "requested changes on"),
        FeedbackKind::Review => (System::Vcs, "reviewed"),
        FeedbackKind::InlineComment | FeedbackKind::PrComment => (System::Vcs, "commented on"),
        FeedbackKind::TicketComment | FeedbackKind::DocComment => (System::Tracker, "commented on"),
        FeedbackKind::Check => (System::Vcs, "reported a failed check on"),
        FeedbackKind::Chat => (System::Chat, "wrote in"),
        FeedbackKind::Mail => (System::Vcs, "wrote in"),
        FeedbackKind::HandBack => (System::Tracker, "handed back"),
        FeedbackKind::Message => return super::message(feedback),
        FeedbackKind::Request => return said("You", "summed up the request", &feedback.body),
        FeedbackKind::Question | FeedbackKind::Answer => {
            let did =
                if feedback.kind == FeedbackKind::Answer { "answered your question" } else { "asks the question" };
            let (who, on) = (feedback.author.iter().map(word).collect::<String>(), feedback.on.to_string());
            return said(
                who + " (teammate)",
                &format!("{did} {}", on.trim_start_matches("conversation:")),
                &feedback.body,
            );
        }
    };
    let who = feedback.author.as_ref().map_or_else(|| "The office".to_owned(), |login| author(team, system, login));
    let place = feedback.place.as_ref().map(|place| format!(" at {}", word(place))).unwrap_or_default();
    let thread = feedback.thread.as_ref().map(|thread| format!(" (thread {})", word(thread))).unwrap_or_default();
    let answerable = feedback.comment.as_ref().filter(|_| feedback.kind == FeedbackKind::DocComment);
    let comment = answerable.map(|comment| format!(" (comment {})", word(comment))).unwrap_or_default();
    said(who, &format!("{did} {}{place}{thread}{comment}", word(&feedback.on)), &feedback.body)
}

/// An entry of the item's history. Even the agent's own words are quoted, since they may repeat anyone's.
pub(super) fn history(entry: &JournalEntry) -> String {
    let (who, did) = match entry.kind {
        JournalKind::Instruction => ("the office", "asked"),
        JournalKind::Office | JournalKind::Exchange => ("the office", "noted"),
        JournalKind::Progress => ("you", "said"),
        JournalKind::Entry => ("you", "noted"),
        JournalKind::HandBack => ("you", "handed back"),
    };
    said(format!("{}, {who}", entry.at), did, &entry.text)
}

/// A heading and lines for each thing that the item is linked to.
pub(super) fn surroundings(team: &Team, wake: &WakeContext) -> Vec<(String, Vec<String>)> {
    let tickets = wake.tickets.iter().map(|brief| (format!("Ticket ({})", brief.role), ticket(team, brief)));
    let prs = wake.prs.iter().map(|brief| (format!("Pull request ({})", brief.role), pr(team, brief)));
    let docs = wake.docs.iter().map(|brief| (format!("Document ({})", brief.role), doc(brief)));
    let checks = wake.failed_checks.iter().map(|failed| {
        let lines = failed.check.url.iter().map(|url| phrase(url)).chain([block(&failed.log)]);
        (format!("Failed check {}", word(&failed.check.name)), lines.collect())
    });
    let merge = wake.merge.iter().map(|merge| ("Before you merge".to_owned(), self::merge(merge)));
    tickets.chain(prs).chain(docs).chain(checks).chain(merge).collect()
}

fn ticket(team: &Team, brief: &TicketBrief) -> Vec<String> {
    let mut lines = describe::ticket(&brief.detail, &|login| author(team, System::Tracker, login));
    lines.extend(brief.reviews.iter().map(|review| {
        let state = if review.resolved { "resolved, and still binding" } else { "unresolved" };
        let link = review.url.as_ref().map(|url| format!(", {}", word(url))).unwrap_or_default();
        let (pr, ticket, place) = (&review.pr, &review.ticket, word(&review.place));
        let did = format!("wrote in a review of {pr} for {ticket} at {place} ({state}{link})");
        said(author(team, System::Vcs, &review.comment.author), &did, &review.comment.body)
    }));
    lines.extend(
        (brief.earlier_reviews > 0).then(|| format!("Earlier review comments left out: {}", brief.earlier_reviews)),
    );
    lines
}

fn pr(team: &Team, brief: &PrBrief) -> Vec<String> {
    let mut lines = describe::pr(&brief.pr, brief.ticket.as_ref());
    lines.extend(brief.stacked_on.as_ref().map(|under| format!("Stacked on: {under}")));
    let name = |login: &Login| author(team, System::Vcs, login);
    lines.extend(brief.threads.iter().flat_map(|thread| describe::thread(thread, &name)));
    lines
}

fn doc(brief: &DocBrief) -> Vec<String> {
    let facts = [
        brief.title.as_deref().map(phrase),
        brief.url.as_ref().map(word),
        Some(format!("Read it with `ost doc show {}`.", word(&brief.id))),
        describe::fact("Written by", &brief.author),
        describe::fact("For", &brief.ticket),
    ];
    facts.into_iter().flatten().collect()
}

fn merge(merge: &MergeContext) -> Vec<String> {
    let nearby = |state: &str, pr: &NearbyPr| {
        format!("{state}: {} {} by {} ({})", pr.id, phrase(&pr.title), word(&pr.author), pr.relation)
    };
    (merge.base_checks.iter().map(|check| format!("Check {} on the base: {}", word(&check.name), check.state)))
        .chain(merge.recent_merges.iter().map(|pr| nearby("Just merged", pr)))
        .chain(merge.open.iter().map(|pr| nearby(if pr.draft { "Draft" } else { "Open" }, pr)))
        .collect()
}
