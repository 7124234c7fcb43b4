//! What is particular to Gitea about reviews and checks.

use outstaff_core::event::Happening;
use outstaff_core::pull_request::{CheckState, ReviewState};
use outstaff_fixtures::proxy::Fault;
use outstaff_ports::PortError;
use outstaff_ports::contract::vcs::CodeHost;
use outstaff_ports::contract::workplace::{Seat, eventually};
use serde_json::json;

use crate::stage::{Stage, news, shop};

#[tokio::test]
#[ignore = "needs Gitea"]
async fn what_a_human_does_on_the_web_page_is_heard() {
    let stage = Stage::new().await;
    let (pr, office) = (stage.propose().await, stage.vcs(Seat::Office).await);
    let mut cursor = Some(office.feed(None).await.unwrap().cursor);
    let mut heard = async || {
        let reviews = news(office.feed(cursor.clone()).await, &mut cursor).into_iter().map(|entry| match entry.what {
            Happening::PrReviewSubmitted { state, comments, .. } => {
                (state, comments.into_iter().map(|it| format!("{} {}", it.place, it.body)).collect::<Vec<_>>())
            }
            other => panic!("{other:?}"),
        });
        reviews.collect::<Vec<_>>()
    };
    let comment = |content, more: &[(&str, &str)]| {
        let place = [("origin", "timeline"), ("side", "proposed"), ("line", "2"), ("path", "a.txt")];
        let said = [("content", content), ("latest_commit_id", pr.head_commit.as_str())];
        stage.gitea.submit_form("ada", "pulls/1/files/reviews/comments", &[&place, &said[..], more].concat());
    };

    comment("Why b?", &[]);
    assert_eq!((heard().await, office.threads(&pr.id).await.unwrap()), (vec![], vec![]));
    let verdict = [("type", "reject"), ("commit_id", pr.head_commit.as_str())];
    stage.gitea.submit_form("ada", "pulls/1/files/reviews/submit", &verdict);
    assert_eq!(heard().await, [(ReviewState::ChangesRequested, vec!["a.txt:2 Why b?".to_owned()])]);

    let review = office.conversation(&pr.id).await.unwrap().reviews.remove(0).id;
    comment("And why not c?", &[("single_review", "true"), ("reply", review.as_str())]);
    assert_eq!(heard().await, [(ReviewState::Commented, vec!["a.txt:2 And why not c?".to_owned()])]);

    let thread = office.threads(&pr.id).await.unwrap().remove(0);
    stage.vcs(Seat::Developer).await.reply(&pr.id, &thread.id, "It follows a.", None).await.unwrap();
    let resolve = [("origin", "timeline"), ("action", "Resolve"), ("comment_id", thread.comments[0].id.as_str())];
    stage.gitea.submit_form("ada", "issues/resolve_conversation", &resolve);
    let threads = office.threads(&pr.id).await.unwrap();
    assert_eq!((threads.len(), threads[0].comments.len(), threads[0].resolved), (1, 3, true));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn an_approval_lapses_when_the_changes_change() {
    let stage = Stage::new().await;
    let (pr, office) = (stage.propose().await, stage.vcs(Seat::Office).await);
    stage.gitea.call("ada", "POST", "pulls/1/reviews", json!({ "event": "APPROVED" }));
    assert_eq!(office.pull_request(&pr.id).await.unwrap().approved_by, ["ada".into()]);
    stage.push(Seat::Developer, &pr.head_ref, &pr.head_commit, &[("a.txt", "unseen\n")]).await;
    let lapsed = async || office.pull_request(&pr.id).await.unwrap().approved_by.is_empty().then_some(());
    eventually("the approval to lapse", lapsed).await;
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn statuses_are_checks_and_a_job_has_its_log() {
    let stage = Stage::new().await;
    let workflow = "name: CI\non: [push]\njobs:\n  unit:\n    runs-on: nothing\n    steps: [{ run: 'true' }]\n";
    let branch = stage.branch("ci", &[(".gitea/workflows/ci.yml", workflow)]).await.head;
    let office = stage.vcs(Seat::Office).await;
    let commit = office.branch_head(&shop(), &branch).await.unwrap().unwrap();
    let job = eventually("the job", async || office.checks(&shop(), &commit).await.unwrap().pop()).await;
    let statuses =
        [("a", "failure"), ("a", "success"), ("b", "error"), ("c", "warning"), ("d", "pending"), ("e", "failure")];
    for (context, state) in statuses {
        stage.gitea.call("ada", "POST", &format!("statuses/{commit}"), json!({ "context": context, "state": state }));
    }
    let states: Vec<_> = office.checks(&shop(), &commit).await.unwrap().iter().map(|check| check.state).collect();
    use CheckState::{Failed, Passed, Pending};
    assert_eq!(states, [Pending, Passed, Failed, Passed, Pending, Failed]);
    assert!(job.url.as_ref().unwrap().starts_with(&format!("{}/{}/actions/", stage.proxy.url, stage.gitea.repo)));

    let owner = stage.vcs(Seat::Human).await;
    // No runner is there to write a log.
    stage.proxy.fail_once("GET", "/logs", Fault::Answer("It failed."));
    assert_eq!(owner.check_log(&shop(), &commit, &job.name).await.unwrap(), "It failed.");
    assert!(matches!(owner.check_log(&shop(), &commit, "b").await, Err(PortError::Unsupported(_))));
    let hidden = office.check_log(&shop(), &commit, &job.name).await;
    assert!(matches!(hidden, Err(PortError::Unsupported(why)) if why.contains(&job.url.unwrap())));
}
