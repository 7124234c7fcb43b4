//! Answers about pull requests.

use serde_json::{Value, json};

use super::{answer, or_else};
use crate::ids::{CommitId, PrId, TicketKey};
use crate::prompt::describe;
use crate::prompt::quoting::{block, word};
use crate::pull_request::{Check, CheckState, Conversation, PullRequest, ReviewState, ReviewThread};
use crate::team::Member;
use crate::text::clip;
use crate::verbs::Answer;
use crate::wake::check_log;

/// The most characters of a diff that a model is given.
const DIFF_LIMIT: usize = 200_000;

fn data(pr: &PullRequest, ticket: Option<&TicketKey>) -> Value {
    json!({
        "repo": pr.id.repo,
        "number": pr.id.number,
        "title": pr.title,
        "state": pr.state,
        "draft": pr.draft,
        "author": pr.author,
        "ticket": ticket,
        "head": pr.head_ref,
        "base": pr.base_ref,
        "url": pr.url,
    })
}

/// The answer to a verb that wrote to a pull request. `what` says what it did: "Opened".
pub fn pr_changed(what: &str, pr: &PullRequest, ticket: Option<&TicketKey>) -> Answer {
    let lines: Vec<_> =
        [format!("{what} {}", describe::pr_line(pr, ticket))].into_iter().chain(pr.url.clone()).collect();
    answer(&lines, data(pr, ticket), &pr.url)
}

/// The answer to `pr list`.
pub fn pr_list(prs: &[(PullRequest, Option<TicketKey>)]) -> Answer {
    let (lines, data) =
        prs.iter().map(|(pr, ticket)| (describe::pr_line(pr, ticket.as_ref()), data(pr, ticket.as_ref()))).unzip();
    answer(&or_else(lines, "No open pull requests."), Value::Array(data), [])
}

/// The answer to `pr status`.
pub fn pr_status(pr: &PullRequest, ticket: Option<&TicketKey>) -> Answer {
    let mut data = data(pr, ticket);
    data["body"] = json!(pr.body);
    data["head_commit"] = json!(pr.head_commit);
    data["merge_commit"] = json!(pr.merge_commit);
    data["mergeability"] = json!(pr.mergeability);
    data["checks"] = json!(pr.checks);
    data["approved_by"] = json!(pr.approved_by);
    data["changes_requested_by"] = json!(pr.changes_requested_by);
    data["unresolved_threads"] = json!(pr.unresolved_threads);
    answer(&describe::pr(pr, ticket), data, &pr.url)
}

/// The answer to `pr diff`. Only an agent's is cut.
pub fn diff(id: &PrId, diff: &str, caller: Member<'_>) -> Answer {
    let shown = if let Member::Agent(_) = caller { clip(diff, DIFF_LIMIT) } else { diff.into() };
    let cut = shown != diff;
    let mut lines: Vec<_> = shown.lines().map(str::to_owned).collect();
    lines.extend(cut.then(|| "The diff is cut here. Fetch the branch and use `git diff` for all of it.".to_owned()));
    let data = json!({ "repo": id.repo, "number": id.number, "diff": shown, "cut": cut });
    answer(&or_else(lines, "It changes nothing."), data, [])
}

/// The answer to `pr conversation`.
pub fn conversation(conversation: &Conversation) -> Answer {
    let comments = conversation.comments.iter().map(|it| (it.at, describe::said(word(&it.author), "wrote", &it.body)));
    let reviews = conversation.reviews.iter().map(|it| {
        let verdict = match it.state {
            ReviewState::Approved => "approved",
            ReviewState::ChangesRequested => "requested changes",
            ReviewState::Commented => "reviewed",
        };
        (it.at, describe::said(word(&it.author), verdict, &it.body))
    });
    let mut entries: Vec<_> = comments.chain(reviews).collect();
    entries.sort_by_key(|(at, _)| *at);
    let lines = entries.into_iter().map(|(_, line)| line).collect();
    answer(&or_else(lines, "No comments or reviews."), json!(conversation), [])
}

/// The answer to `pr threads`.
pub fn threads(threads: &[ReviewThread]) -> Answer {
    let lines = threads.iter().flat_map(|thread| describe::thread(thread, &ToString::to_string)).collect();
    answer(&or_else(lines, "No review threads."), json!(threads), [])
}

/// The answer to `pr checks`.
pub fn checks(commit: &CommitId, checks: &[Check]) -> Answer {
    let overall = CheckState::overall(checks);
    let mut lines: Vec<_> = checks.iter().map(describe::check).collect();
    lines.extend((overall == Some(CheckState::Failed)).then(|| "`ost ci log` shows why.".to_owned()));
    answer(&or_else(lines, "No checks."), json!({ "commit": commit, "state": overall, "checks": checks }), [])
}

/// The answer to `ci log`: at most the last `lines` lines, with secrets masked.
pub fn check_log(commit: &CommitId, check: &Check, log: &str, lines: usize) -> Answer {
    let shown = check_log::tail(log, lines);
    let cut = log.trim_end().lines().nth(lines).is_some();
    let mut lines = vec![describe::check(check)];
    lines.extend(cut.then(|| "Earlier lines are left out; `--lines` shows more.".to_owned()));
    lines.push(if shown.is_empty() { "Its log is empty.".to_owned() } else { block(&shown) });
    answer(&lines, json!({ "commit": commit, "check": check, "log": shown, "cut": cut }), &check.url)
}
