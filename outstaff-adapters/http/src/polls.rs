//! Counting what a poll costs.

use std::cell::Cell;

use reqwest::StatusCode;

tokio::task_local! {
    /// Kept with the poll and not with the service, which others use at the same time.
    static ANSWERED: Cell<(u32, u32)>;
}

/// Runs a poll of this feed, and logs at `debug` how many of its requests were answered.
pub async fn counted<T>(feed: &str, poll: impl Future<Output = T>) -> T {
    let counting = async {
        let outcome = poll.await;
        let (requests, unchanged) = ANSWERED.with(Cell::get);
        tracing::debug!(requests, unchanged, "intake: polled {feed}");
        outcome
    };
    ANSWERED.scope(Cell::default(), counting).await
}

/// Outside a poll, it does nothing.
pub(crate) fn count(status: StatusCode) {
    let is_unchanged = status == StatusCode::NOT_MODIFIED;
    _ = ANSWERED.try_with(|it| it.update(|(requests, unchanged)| (requests + 1, unchanged + u32::from(is_unchanged))));
}
