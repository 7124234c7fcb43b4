//! Keeping one round's or act's panic from being the agent's.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use outstaff_core::failure::Failure;

/// Turns a panic into a failure, so that the office still gets its answer.
pub(crate) async fn caught<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| {
        let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::new("crashed", format!("It crashed: {}.", said.unwrap_or("a panic"))))
    })
}
