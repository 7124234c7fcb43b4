//! One pull request: what was said, its checks, its diff, and the review.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::extract::Path;
use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Branch, CommitId, Login, PrId, RepoName, Subject, TicketKey};
use outstaff_core::office::TraceFilter;
use outstaff_core::pull_request::{Check, CheckState, Conversation, Mergeability, PrState, ReviewState, ReviewThread};
use outstaff_core::team::System;
use outstaff_core::text::counted;
use serde::Deserialize;
use serde_json::{Value, json};

use super::not_found;
use super::pulls::Log;
use crate::html::diff::Diff;
use crate::html::forms::Form;
use crate::html::frame::{Page, Section, Shown};
use crate::html::markdown::remark;
use crate::html::parts::{Tone, heading, mark, pill, verbatim};
use crate::html::{links, people, work};
use crate::visit::Visit;

const END_OF_A_LOG: usize = 25;

/// What `pr status` answers.
#[derive(Deserialize)]
struct Pull {
    title: String,
    body: String,
    state: PrState,
    draft: bool,
    author: Login,
    ticket: Option<TicketKey>,
    head: Branch,
    base: Branch,
    head_commit: CommitId,
    mergeability: Mergeability,
    checks: Vec<Check>,
    approved_by: Vec<Login>,
    changes_requested_by: Vec<Login>,
}

/// A verb's options about a pull request.
fn about(id: &PrId, mut options: Value) -> Value {
    (options["repo"], options["number"]) = (json!(id.repo), json!(id.number));
    options
}

/// The same for a review or a merge, which must not cover commits that the page has yet to show.
fn as_shown(id: &PrId, pull: &Pull) -> Value {
    about(id, json!({ "head": pull.head_commit }))
}

pub(super) async fn page(visit: Visit, Path((repo, number)): Path<(RepoName, u64)>) -> Shown {
    let id = PrId { repo, number };
    if let Some(service) = visit.outside(PortKind::Vcs) {
        return elsewhere(&visit, &id, service).await;
    }
    let (team, this) = (&visit.team, || about(&id, json!({})));
    let (pull, conversation, threads): (Pull, Conversation, Vec<ReviewThread>) = tokio::try_join!(
        visit.ask("pr_status", this()),
        visit.ask("pr_conversation", this()),
        visit.ask("pr_threads", this())
    )?;
    let facts = html! {
        span.key { (id) }
        (work::pr_state(pull.state, pull.draft))
        (people::who(team, System::Vcs, &pull.author))
        span { code { (pull.head) } " into " code { (pull.base) } }
        @if let Some(key) = &pull.ticket { (links::to_ticket(key)) }
    };
    let body = html! {
        (heading(&pull.title, facts, merging(&id, &pull)))
        div.split {
            div {
                @if !pull.body.trim().is_empty() { div.card.description { (remark(team, &pull.body)) } }
                (failure(&visit, &id, &pull).await)
                (said(&visit, &conversation))
            }
            aside {
                (checks(&id, &pull))
                h2 { "Reviews" }
                @for (logins, tone, verdict) in [(&pull.approved_by, Tone::Good, "Approved"), (&pull.changes_requested_by, Tone::Waiting, "Asks for changes")] {
                    @for login in logins { div.spread { (people::who(team, System::Vcs, login)) (pill(tone, verdict)) } }
                }
                @if pull.approved_by.is_empty() && pull.changes_requested_by.is_empty() { p.quiet { "No verdict yet." } }
                p { a.quiet href={ "why?about=" (links::escaped(&id)) } { "What the office did about it" } }
            }
        }
        (changes(&visit, &id, &pull, &threads).await?)
        (reviewing(&visit, &id, &pull))
    };
    Ok(Page::new(Section::Pulls, format!("{id} {}", pull.title), body))
}

async fn elsewhere(visit: &Visit, id: &PrId, service: &str) -> Shown {
    let unknown = || not_found(format!("The office has not heard of {id}. Look for it in {service}."));
    let pr = visit.records.known_prs(std::slice::from_ref(id)).await?.pop().ok_or_else(unknown)?;
    let traces = visit.office.traces(TraceFilter { about: Some(Subject::Pr(id.clone())), ..TraceFilter::latest(100) });
    let facts = html! {
        span.key { (id) }
        (people::who(&visit.team, System::Vcs, &pr.author))
        (work::pr_standing(&pr))
        @if let Some(key) = &pr.ticket { (links::to_ticket(key)) }
    };
    let body = html! {
        (heading(&pr.title, facts, links::outwards(pr.url.as_deref(), format_args!("Review in {service}"))))
        div.split {
            div.timeline { @for trace in traces.await?.iter().rev() { (work::event(&visit.team, trace)) } }
            aside {
                h2 { "Checks" }
                @for check in &pr.checks { div.check { (check_mark(check)) bdi.grow { (check.name) } (links::outwards(check.url.as_deref(), "Log")) } }
                @if pr.checks.is_empty() { p.quiet { "None." } }
            }
        }
    };
    Ok(Page::new(Section::Pulls, format!("{id} {}", pr.title), body))
}

fn merging(id: &PrId, pull: &Pull) -> Markup {
    let doubt = match CheckState::overall(&pull.checks) {
        Some(CheckState::Failed) => Some("Its checks have failed."),
        Some(CheckState::Pending) => Some("Its checks have not finished."),
        _ => (!pull.changes_requested_by.is_empty()).then_some("A reviewer has asked for changes."),
    };
    let merge = Form::verb("pr_merge", as_shown(id, pull));
    let [close, ready] = ["pr_close", "pr_ready"].map(|verb| Form::verb(verb, about(id, json!({}))));
    html! {
        @if pull.state == PrState::Open {
            (close.asking(format!("Close {id} without merging it?")).button("", "Close"))
            @if pull.draft { (ready.button("", "Ready for review")) }
            @else if pull.mergeability == Mergeability::Conflicted { (pill(Tone::Bad, format!("Conflicts with {}", pull.base))) }
            @else if let Some(doubt) = doubt { (merge.id("merge").asking(format!("{doubt} Merge it anyway?")).button("", "Merge")) }
            @else { (merge.id("merge").button("primary", "Merge")) }
        }
    }
}

fn check_mark(check: &Check) -> Markup {
    mark(work::check_tone(check.state), check.state.as_str())
}

fn log_of(id: &PrId, check: &Check) -> String {
    format!("{}/log?check={}", links::pull(id), links::escaped(&check.name))
}

fn checks(id: &PrId, pull: &Pull) -> Markup {
    html! {
        h2 { "Checks" }
        @for check in &pull.checks {
            div.check { (check_mark(check)) a href=(log_of(id, check)) { bdi { (check.name) } } span.quiet { (check.summary) } }
        }
        @if pull.checks.is_empty() { p.quiet { "None. " code { "repos[].checks" } " in the team file adds some." } }
    }
}

/// The end of the first failed check's log, which is what a reader wants first.
async fn failure(visit: &Visit, id: &PrId, pull: &Pull) -> Markup {
    let Some(check) = pull.checks.iter().find(|check| check.state == CheckState::Failed) else { return html! {} };
    let options = json!({ "check": check.name, "commit": pull.head_commit, "lines": END_OF_A_LOG });
    let end = visit.ask::<Log>("ci_log", about(id, options)).await;
    html! {
        div.card.failure {
            div.check { (check_mark(check)) b.grow { (check.name) " failed" } a href=(log_of(id, check)) { "Whole log" } }
            @if let Ok(end) = end { (verbatim(&end.log)) }
        }
    }
}

fn said(visit: &Visit, conversation: &Conversation) -> Markup {
    let team = &visit.team;
    let comments = conversation.comments.iter().map(|it| (it.at, people::comment(team, System::Vcs, it)));
    // A review with neither a verdict nor words is only its threads, which are in the diff.
    let reviews = conversation.reviews.iter().filter(|it| it.state != ReviewState::Commented || !it.body.is_empty());
    let reviews = reviews.map(|review| {
        let verdict = match review.state {
            ReviewState::Approved => pill(Tone::Good, "Approved"),
            ReviewState::ChangesRequested => pill(Tone::Waiting, "Asked for changes"),
            ReviewState::Commented => html! {},
        };
        (
            review.at,
            people::said(team, people::who(team, System::Vcs, &review.author), verdict, review.at, &review.body),
        )
    });
    let mut entries: Vec<_> = comments.chain(reviews).collect();
    entries.sort_by_key(|(at, _)| *at);
    html! {
        div.timeline { @for (_, entry) in entries { (entry) } }
    }
}

/// The diff with its threads. It is most of the page, so an open page gets it again only once it has changed.
async fn changes(visit: &Visit, id: &PrId, pull: &Pull, threads: &[ReviewThread]) -> Result<Markup, Failure> {
    let mut hasher = DefaultHasher::new();
    (&pull.head_commit, &pull.base, pull.state, json!(threads).to_string()).hash(&mut hasher);
    let version = format!("{:x}", hasher.finish());
    if visit.shows_already(&version) {
        return Ok(html! { section #changes data-version=(version) data-head=(pull.head_commit) {} });
    }
    let answer = visit.run("pr_diff", about(id, json!({}))).await?;
    let diff = Diff::read(answer.data["diff"].as_str().unwrap_or_default());
    let (inline, outdated): (Vec<_>, Vec<_>) =
        threads.iter().partition(|it| it.place.line.is_some_and(|line| diff.shows(&it.place.path, line)));
    let under = |path: &str, line: u32| {
        let mut here = inline.iter().filter(|it| it.place.line == Some(line) && it.place.path == path).peekable();
        here.peek().is_some().then(|| html! { @for it in here { (thread(visit, id, it)) } })
    };
    Ok(html! {
        section #changes data-version=(version) data-head=(pull.head_commit) {
            @if !outdated.is_empty() {
                h2 { "Threads on other lines" }
                @for it in outdated { (thread(visit, id, it)) }
            }
            div.spread { h2 { "Changes" } span.quiet { "Click a line's number to comment on it." } }
            (diff.render(Some(&under)))
        }
    })
}

fn thread(visit: &Visit, id: &PrId, thread: &ReviewThread) -> Markup {
    let this = || about(id, json!({ "thread": thread.id }));
    html! {
        details.thread id={ "thread-" (thread.id) } open[!thread.resolved] {
            summary {
                bdi.key { (thread.place) }
                span.quiet { (counted(thread.comments.len(), "comment")) }
                @if thread.resolved { (pill(Tone::Good, "Resolved")) }
            }
            @for comment in &thread.comments { (people::comment(&visit.team, System::Vcs, comment)) }
            div.replying {
                (Form::verb("pr_reply", this()).id(format!("reply-{}", thread.id)).composer("body", "Reply", "Reply"))
                @if !thread.resolved { (Form::verb("pr_resolve", this()).button("", "Resolve")) }
            }
        }
    }
}

/// The line comments go with it, so that the author is woken once.
fn reviewing(visit: &Visit, id: &PrId, pull: &Pull) -> Markup {
    let may_judge = pull.state == PrState::Open && visit.login(System::Vcs) != Some(&pull.author);
    let fields = html! {
        textarea name="body" rows="1" placeholder="Write a review" aria-label="Your review" {}
        div.actions {
            button { "Comment" }
            @if may_judge {
                button data-options=(json!({ "request_changes": true })) { "Request changes" }
                button.primary data-options=(json!({ "approve": true })) { "Approve" }
            }
        }
    };
    html! {
        (Form::verb("pr_review", as_shown(id, pull)).id("review").with("review", fields))
        template #draft {
            div.draft data-keep {
                textarea form="review" name="comment" rows="2" aria-label="Your comment on this line"
                    placeholder="Comment on this line. It is sent with your review." {}
                button.bare type="button" data-discard { "Discard" }
            }
        }
    }
}
