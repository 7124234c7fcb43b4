//! Building a wake context: what the office knows about an item, closest first, within its limits.

pub(crate) mod check_log;

use std::borrow::Cow;
use std::collections::HashSet;

use crate::ids::{PrId, QuestionId, Subject, TicketKey};
use crate::pipeline::HandedOver;
use crate::protocol::{
    CurrentWork, DocBrief, FRAME_LIMIT, FailedCheck, MergeContext, NearbyPr, OfferContext, PrBrief, PrRelation,
    RefRole, ReviewDecision, ThreadBrief, TicketBrief, WakeContext,
};
use crate::pull_request::{Check, CheckState, PullRequest, ReviewThread};
use crate::scheduler::{Item, Reference};
use crate::team::{Member, System, Team};
use crate::text::{clip, first_line};
use crate::ticket::Comment;
use crate::work::{JournalEntry, JournalKind};

/// The most bytes of text in one context, as JSON spells it, whatever `pipeline.context` allows. With what surrounds
/// the text, an offer then fits a frame.
const MOST_BYTES: usize = 400_000;

/// What each piece of text costs beyond its own bytes: its author, its time, its keys.
const OVERHEAD: usize = 400;

/// The room in a frame for the rest of an offer.
const ENVELOPE: usize = 16 * 1024;

/// The most characters of a title, or of the line on how a check ended.
const LINE_CHARS: usize = 300;

/// The most checks of one commit.
const MOST_CHECKS: usize = 50;

/// The most open pull requests that a merge context lists.
const MOST_NEARBY: usize = 30;

/// What was read around an item, whole.
#[derive(Debug, Default)]
pub(crate) struct Snapshot {
    pub(crate) journal: Vec<JournalEntry>,
    pub(crate) tickets: Vec<TicketBrief>,
    /// Each with all its threads.
    pub(crate) prs: Vec<PrBrief>,
    pub(crate) docs: Vec<DocBrief>,
    pub(crate) reviewed: Vec<Reviewed>,
    pub(crate) merge: Option<MergeContext>,
    pub(crate) failed_checks: Vec<FailedCheck>,
    pub(crate) threads: Vec<ThreadBrief>,
    pub(crate) work: Option<CurrentWork>,
}

/// A pull request whose reviews bind the work on a ticket.
#[derive(Debug)]
pub(crate) struct Reviewed {
    pub(crate) pr: PrId,
    /// Its own ticket.
    pub(crate) ticket: TicketKey,
    /// That one, or a sub-ticket of it.
    pub(crate) binds: TicketKey,
    pub(crate) threads: Vec<ReviewThread>,
}

/// Hands out the room in a context, and remembers whether anything had to give.
struct Room {
    bytes: usize,
    body_chars: usize,
    trimmed: bool,
}

impl Room {
    /// Shortens a text to `chars`, and says whether there is room for it. If not, it is emptied.
    fn fit(&mut self, text: &mut String, chars: usize) -> bool {
        self.shorten(text, chars);
        let escapes = text.bytes().map(|byte| match byte {
            b'"' | b'\\' | b'\n' | b'\t' | b'\r' => 1,
            ..0x20 => 5,
            _ => 0,
        });
        let Some(left) = self.bytes.checked_sub(OVERHEAD + text.len() + escapes.sum::<usize>()) else {
            text.clear();
            self.trimmed = true;
            return false;
        };
        self.bytes = left;
        true
    }

    fn shorten(&mut self, text: &mut String, chars: usize) {
        if let Cow::Owned(shorter) = clip(text, chars) {
            (*text, self.trimmed) = (shorter, true);
        }
    }

    /// Of too many checks, those that failed or still run are kept first.
    fn shorten_checks(&mut self, checks: &mut Vec<Check>) {
        if checks.len() > MOST_CHECKS {
            checks.sort_by_key(|check| (check.state != CheckState::Failed, check.state));
            checks.truncate(MOST_CHECKS);
            self.trimmed = true;
        }
        checks.iter_mut().for_each(|check| self.shorten(&mut check.summary, LINE_CHARS));
    }

    fn fit_body(&mut self, text: &mut String) -> bool {
        self.fit(text, self.body_chars)
    }

    /// Keeps the last `most` entries, as far as there is room for them. Returns how many it left out.
    fn keep_latest<T>(
        &mut self,
        list: &mut Vec<T>,
        most: usize,
        mut fits: impl FnMut(&mut Self, &mut T) -> bool,
    ) -> usize {
        let kept = list.iter_mut().rev().take(most).map(|entry| fits(self, entry)).take_while(|&fit| fit).count();
        let left_out = list.drain(..list.len() - kept).count();
        self.trimmed |= left_out > 0;
        left_out
    }

    fn keep_comments(&mut self, comments: &mut Vec<Comment>, most: usize) -> usize {
        self.keep_latest(comments, most, |room, comment| room.fit_body(&mut comment.body))
    }
}

pub(crate) fn build(team: &Team, item: &Item, snapshot: Snapshot) -> OfferContext {
    let Snapshot {
        mut journal,
        mut tickets,
        mut prs,
        mut docs,
        mut reviewed,
        mut merge,
        mut failed_checks,
        mut threads,
        mut work,
    } = snapshot;
    let limits = &team.pipeline.context;
    // What the round must respond to has a share of its own, so that a long ticket cannot crowd it out, nor it the ticket.
    let mut room = Room { bytes: MOST_BYTES / 2, body_chars: limits.body_chars, trimmed: false };
    let mut instructions = item.wakes.instructions.clone();
    room.keep_latest(&mut instructions, usize::MAX, |room, text| room.fit(text, usize::MAX));
    let mut feedback = item.wakes.feedback.clone();
    room.keep_latest(&mut feedback, usize::MAX, |room, said| room.fit(&mut said.body, usize::MAX));
    room.bytes += MOST_BYTES / 2;

    for failed in &mut failed_checks {
        room.shorten(&mut failed.check.summary, LINE_CHARS);
        failed.log = check_log::excerpt(&failed.log);
        room.fit(&mut failed.log, usize::MAX);
    }
    let bodies = tickets.iter_mut().map(|brief| &mut brief.detail.body);
    for body in bodies.chain(prs.iter_mut().map(|brief| &mut brief.pr.body)) {
        room.fit_body(body);
    }
    journal.retain(|entry| !matches!(entry.kind, JournalKind::Instruction | JournalKind::Exchange));
    room.keep_latest(&mut journal, usize::MAX, |room, entry| room.fit_body(&mut entry.text));
    for brief in &mut tickets {
        room.shorten(&mut brief.detail.ticket.title, LINE_CHARS);
        room.trimmed |= brief.detail.earlier_comments > 0;
        brief.detail.earlier_comments += room.keep_comments(&mut brief.detail.comments, limits.comments);
    }
    for brief in &mut prs {
        room.shorten(&mut brief.pr.title, LINE_CHARS);
        room.shorten_checks(&mut brief.pr.checks);
        brief.threads.retain(|thread| !thread.resolved);
        room.keep_latest(&mut brief.threads, limits.threads, |room, thread| {
            room.keep_comments(&mut thread.comments, limits.messages);
            !thread.comments.is_empty()
        });
    }
    docs.iter_mut().flat_map(|brief| &mut brief.title).for_each(|title| room.shorten(title, LINE_CHARS));
    for thread in &mut threads {
        room.keep_latest(&mut thread.messages, limits.messages, |room, message| room.fit_body(&mut message.text));
    }
    work.iter_mut().flat_map(|work| &mut work.prs).for_each(|(pr, _)| room.shorten_checks(&mut pr.checks));
    if let Some(merge) = &mut merge {
        room.shorten_checks(&mut merge.base_checks);
    }
    for brief in &mut tickets {
        brief.reviews = review_decisions(team, reviewed.extract_if(.., |it| it.binds == brief.detail.ticket.key));
        brief.earlier_reviews =
            room.keep_latest(&mut brief.reviews, limits.reviews, |room, it| room.fit_body(&mut it.comment.body));
        brief.reviews.reverse();
    }

    let instruction = |text| JournalEntry { at: item.created_at, kind: JournalKind::Instruction, by: None, text };
    let journal = instructions.into_iter().map(instruction).chain(journal).collect();
    let wake = WakeContext { tickets, prs, docs, merge, failed_checks, threads, work, trimmed: room.trimmed };
    let (origins, question) = (item.wakes.origins.clone(), item.question.as_ref().map(|_| QuestionId(item.id)));
    within_a_frame(OfferContext { journal, feedback, wake, origins, question, awaits: item.awaits().collect() })
}

/// Names, paths and links have no limits of their own. Where they outgrow a frame, whole parts go, the farthest first.
fn within_a_frame(mut context: OfferContext) -> OfferContext {
    while serde_json::to_vec(&context).is_ok_and(|json| json.len() > FRAME_LIMIT - ENVELOPE) {
        let WakeContext { tickets, prs, docs, merge, failed_checks, threads, work, trimmed } = &mut context.wake;
        *trimmed = true;
        if merge.is_some() || !failed_checks.is_empty() {
            (*merge, *failed_checks) = (None, Vec::new());
        } else if work.is_some() || !threads.is_empty() || !docs.is_empty() {
            (*work, *threads, *docs) = (None, Vec::new(), Vec::new());
        } else if tickets.len() > prs.len() {
            tickets.pop();
        } else if prs.pop().is_none() {
            context.feedback.drain(..context.feedback.len().div_ceil(2));
        }
    }
    context
}

/// All of each thread that a human opened, and only the humans' comments of the others, oldest first. Where
/// `humans` lists who is trusted, a stranger decides nothing.
fn review_decisions(team: &Team, reviewed: impl Iterator<Item = Reviewed>) -> Vec<ReviewDecision> {
    let by_a_human = |comment: &Comment| match team.member(System::Vcs, &comment.author) {
        Some(member) => matches!(member, Member::Human(_)),
        None => team.humans.is_none() && !comment.author.as_str().ends_with("[bot]"),
    };
    let mut decisions = Vec::new();
    for Reviewed { pr, ticket, threads, .. } in reviewed {
        for ReviewThread { place, url, resolved, comments, .. } in threads {
            let whole = comments.first().is_some_and(by_a_human);
            let kept = comments.into_iter().filter(|comment| whole || by_a_human(comment));
            let (pr, ticket) = (|| pr.clone(), || ticket.clone());
            decisions.extend(kept.map(|comment| ReviewDecision {
                pr: pr(),
                ticket: ticket(),
                place: place.clone(),
                url: url.clone(),
                resolved,
                comment,
            }));
        }
    }
    decisions.sort_by_key(|decision| decision.comment.at);
    decisions
}

pub(crate) fn merge_context<'a>(
    pr: &PullRequest,
    base_checks: Vec<Check>,
    merges: &[PullRequest],
    open: impl Iterator<Item = &'a PullRequest>,
    files_of: impl Fn(&PrId) -> &'a [String],
) -> MergeContext {
    let own_files: HashSet<_> = files_of(&pr.id).iter().collect();
    let nearby = |other: &PullRequest| NearbyPr {
        id: other.id.clone(),
        title: first_line(&other.title, 200).into_owned(),
        author: other.author.clone(),
        draft: other.draft,
        relation: match () {
            () if other.base_ref == pr.head_ref => PrRelation::StackedOnIt,
            () if other.head_ref == pr.base_ref => PrRelation::UnderIt,
            () if files_of(&other.id).iter().any(|file| own_files.contains(file)) => PrRelation::OverlappingFiles,
            () if other.base_ref == pr.base_ref => PrRelation::SameBase,
            () => PrRelation::Unrelated,
        },
    };
    let mut open: Vec<_> = open.map(nearby).collect();
    open.sort_by_key(|other| other.relation);
    open.truncate(MOST_NEARBY);
    let recent_merges = merges.iter().filter(|merge| merge.base_ref == pr.base_ref).map(nearby).collect();
    MergeContext { base_checks, recent_merges, open }
}

/// What a context carried, for the trace.
pub(crate) fn handed_over(context: &WakeContext, linked: &[Reference]) -> Vec<HandedOver> {
    let carried = |reference: &Reference| {
        let (url, comments, reviews) = match &reference.subject {
            Subject::Ticket(key) => {
                let brief = context.tickets.iter().find(|brief| brief.detail.ticket.key == *key)?;
                (brief.detail.ticket.url.clone(), brief.detail.comments.len(), brief.reviews.len())
            }
            Subject::Pr(id) => {
                let brief = context.prs.iter().find(|brief| brief.pr.id == *id)?;
                (brief.pr.url.clone(), brief.threads.len(), 0)
            }
            Subject::Doc(id) => (context.docs.iter().find(|brief| brief.id == *id)?.url.clone(), 0, 0),
            _ => return None,
        };
        let Reference { subject, role, source, .. } = reference.clone();
        Some(HandedOver { subject, url, role, source, comments, reviews })
    };
    // The thread that a ticket was asked for in may be none of the item's own references.
    let threads = context.threads.iter().map(|brief| {
        let subject = Subject::Conversation(brief.conversation.clone());
        let known = linked.iter().find(|reference| reference.subject == subject);
        let (role, source) = known.map_or((RefRole::Inferred, None), |it| (it.role, it.source.clone()));
        HandedOver { subject, url: None, role, source, comments: brief.messages.len(), reviews: 0 }
    });
    linked.iter().filter_map(carried).chain(threads).collect()
}
