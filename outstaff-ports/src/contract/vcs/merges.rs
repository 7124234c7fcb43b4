use outstaff_core::event::Happening;
use outstaff_core::pull_request::{MergeMethod, Mergeability, NewPullRequest, PrState};

use super::{CodeHost, Stage, from};
use crate::contract::workplace::{Follower, Seat, refused};

pub async fn every_method_puts_the_work_on_the_base(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let mut feed = Follower::new(async |cursor| stage.office.feed(cursor).await).await;
    for &method in MergeMethod::ALL {
        let name = method.as_str();
        let pr = stage.propose(name, name, "work\n").await;
        stage.once_it_is(&pr.id, "a clean merge", |pr| pr.mergeability == Mergeability::Clean).await;
        let merged = stage.human.merge(&pr.id, method, Some(pr.head_commit.clone())).await.unwrap();
        assert_eq!(stage.human.merge(&pr.id, method, None).await.unwrap().merge_commit, merged.merge_commit);
        let tip = stage.office.branch_head(&stage.repo, &stage.main).await.unwrap().unwrap();
        assert_eq!((merged.state, merged.merge_commit.as_ref()), (PrState::Merged, Some(&tip)));
        let has_head = stage.office.contains(&stage.repo, &tip, &pr.head_commit).await.unwrap();
        assert_eq!(has_head, method == MergeMethod::Merge);
        assert_eq!(stage.office.changed_files(&pr.id).await.unwrap(), [name]);
        assert_eq!(feed.next(&Happening::PrMerged { pr: pr.id }).await.by.unwrap().login, host.login(Seat::Human));
    }
    for name in MergeMethod::WORDS {
        assert_eq!(host.read(&stage.main, name).await.as_deref(), Some("work\n"));
    }
}

pub async fn a_merge_of_another_head_is_refused(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let pr = stage.propose("one", "a.txt", "a\n").await;
    let head = host.push(Seat::Developer, &pr.head_ref, &pr.head_commit, &[("a.txt", "unseen\n")]).await;
    stage.once_it_is(&pr.id, "the new head", |pr| pr.head_commit == head).await;
    refused(stage.human.merge(&pr.id, MergeMethod::Merge, Some(pr.head_commit)).await);
    assert_eq!(host.read(&stage.main, "a.txt").await, None);
}

pub async fn a_conflict_shows_and_stops_the_merge(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let (first, second) = (stage.propose("one", "a.txt", "one\n").await, stage.propose("two", "a.txt", "two\n").await);
    stage.human.merge(&first.id, MergeMethod::Merge, None).await.unwrap();
    stage.once_it_is(&second.id, "the conflict", |pr| pr.mergeability == Mergeability::Conflicted).await;
    for &method in MergeMethod::ALL {
        refused(stage.human.merge(&second.id, method, None).await);
    }
    host.push(Seat::Developer, &second.head_ref, &second.head_commit, &[("a.txt", "one\n"), ("b.txt", "two\n")]).await;
    stage.once_it_is(&second.id, "the conflict to go", |pr| pr.mergeability == Mergeability::Clean).await;
}

pub async fn a_stack_moves_down_when_its_base_merges(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let lower = stage.propose("lower", "a.txt", "a\n").await;
    host.push(Seat::Developer, &"upper".into(), &lower.head_commit, &[("b.txt", "b\n")]).await;
    let stacked = NewPullRequest { base: Some(lower.head_ref), ..from("upper") };
    let upper = stage.developer.open(&stage.repo, &stacked).await.unwrap();
    assert!(!upper.base_is_default);
    assert_eq!(stage.office.changed_files(&upper.id).await.unwrap(), ["b.txt"]);
    stage.human.merge(&lower.id, MergeMethod::Merge, None).await.unwrap();
    stage.once_it_is(&upper.id, "the new base", |pr| pr.base_is_default && pr.state == PrState::Open).await;
    stage.human.merge(&upper.id, MergeMethod::Merge, None).await.unwrap();
    assert_eq!(host.read(&stage.main, "b.txt").await.as_deref(), Some("b\n"));
}

pub async fn pushing_its_commits_to_the_base_merges_a_pull_request(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let pr = stage.propose("one", "a.txt", "a\n").await;
    let mut feed = Follower::new(async |cursor| stage.office.feed(cursor).await).await;
    host.push(Seat::Human, &stage.main, &pr.head_commit, &[]).await;
    feed.next(&Happening::PrMerged { pr: pr.id.clone() }).await;
    let merged = stage.office.pull_request(&pr.id).await.unwrap();
    assert_eq!((merged.state, merged.merge_commit), (PrState::Merged, Some(pr.head_commit)));
}
