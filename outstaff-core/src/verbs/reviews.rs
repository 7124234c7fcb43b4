//! What the options of `ost pr review` come to.

use super::PrReview;
use crate::failure::Failure;
use crate::pull_request::ReviewState;

impl PrReview {
    /// Its verdict, unless it has two or says nothing.
    pub fn verdict(&self) -> Result<ReviewState, Failure> {
        match (self.approve, self.request_changes) {
            (true, true) => {
                let message = "A review has one verdict. Give `--approve` or `--request-changes`, not both.";
                Err(Failure::new("option.invalid", message))
            }
            (true, false) => Ok(ReviewState::Approved),
            (false, true) => Ok(ReviewState::ChangesRequested),
            (false, false) if self.body.is_some() || !self.comment.is_empty() => Ok(ReviewState::Commented),
            (false, false) => {
                let message =
                    "The review says nothing. Give `--approve`, `--request-changes`, `--body` or `--comment`.";
                Err(Failure::new("option.missing", message))
            }
        }
    }
}
