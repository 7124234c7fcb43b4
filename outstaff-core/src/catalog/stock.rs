//! The catalog that comes with Outstaff.

use super::Files;

macro_rules! embed {
    ($($path:literal,)+) => { &[$(($path, include_str!(concat!("stock/", $path)))),+] };
}

pub(super) const FILES: &[(&str, &str)] = embed![
    "parts/change.md",
    "parts/documents.md",
    "parts/hand_back.md",
    "parts/hand_back_silent.md",
    "parts/judgement.md",
    "parts/new_change.md",
    "parts/ticket_work.md",
    "process/asked.md",
    "process/assigned.md",
    "process/chat.md",
    "process/ci_failed.md",
    "process/doc_feedback.md",
    "process/mail.md",
    "process/merge.md",
    "process/merge_checks_failed.md",
    "process/merged_feedback.md",
    "process/milestone.md",
    "process/question.md",
    "process/rebase.md",
    "process/reconcile.md",
    "process/request.md",
    "process/review.md",
    "process/review_feedback.md",
    "process/scheduled.md",
    "process/ticket_closed.md",
    "process/ticket_comment.md",
    "process/unblock.md",
    "process/unblocked.md",
    "roles/architect.md",
    "roles/designer.md",
    "roles/developer.md",
    "roles/devops.md",
    "roles/pm.md",
    "roles/product.md",
    "roles/reviewer.md",
    "templates/decision-record.md",
    "templates/design-note.md",
    "templates/incident.md",
    "templates/interface-spec.md",
    "templates/product-brief.md",
    "templates/pull-request.md",
    "templates/roadmap.md",
    "templates/ticket.md",
];

pub(super) fn file(path: &str) -> Option<&'static str> {
    FILES.iter().find(|&&(known, _)| known == path).map(|&(_, text)| text)
}

/// Every file of the stock catalog.
pub fn stock_files() -> Files {
    FILES.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect()
}
