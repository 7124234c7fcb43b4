//! The comments of an issue, and so those on a pull request's conversation.

use outstaff_core::ticket::Comment;
use outstaff_http::Method;
use outstaff_ports::PortResult;
use serde_json::json;

use crate::client::Repo;

impl Repo<'_> {
    /// Oldest first, and with their markers.
    pub(crate) async fn comments(&self, number: u64) -> PortResult<Vec<Comment>> {
        let comments = self.get(&[&"issues", &number, &"comments"]).all().await?;
        Ok(comments.iter().map(|comment| self.client.raw_comment(comment)).collect())
    }

    pub(crate) async fn post_comment(&self, number: u64, body: &str) -> PortResult<Comment> {
        let call = self.write(Method::POST, &[&"issues", &number, &"comments"]);
        Ok(self.client.raw_comment(&call.json(json!({ "body": self.client.signed(body) })).fetch().await?))
    }
}
