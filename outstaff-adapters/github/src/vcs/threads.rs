//! Review threads. REST has their comments, and only GraphQL knows whether they are resolved.

use outstaff_core::ids::ThreadId;
use outstaff_core::pull_request::ReviewThread;
use outstaff_core::repository::Access;
use outstaff_core::ticket::Comment;
use outstaff_ports::{PortError, PortResult};
use serde_json::{Value, json};

use super::reviews::unmarked;
use super::wire::ReviewComment;
use crate::access::Purpose;
use crate::client::Repo;

const THREADS: &str = "query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    pageInfo { hasNextPage endCursor }
  } } }
}";

const RESOLVE: &str = "mutation Resolve($id: ID!) { resolveReviewThread(input: { threadId: $id }) { thread { id } } }";

struct Node {
    id: Value,
    is_resolved: bool,
    first_comment: Option<u64>,
}

impl Repo<'_> {
    /// Oldest first.
    pub(super) async fn inline_comments(&self, number: u64) -> PortResult<Vec<ReviewComment>> {
        let mut comments: Vec<ReviewComment> = self.get(&[&"pulls", &number, &"comments"]).all().await?;
        comments.sort_by_key(|it| it.comment.id);
        Ok(comments)
    }

    pub(super) fn raw_inline(&self, inline: &ReviewComment) -> Comment {
        Comment { id: inline.id(), ..self.client.raw_comment(&inline.comment) }
    }

    /// The comments of one thread, of which there is at least one.
    pub(super) async fn thread(&self, number: u64, id: &ThreadId) -> PortResult<Vec<ReviewComment>> {
        let mut comments = self.inline_comments(number).await?;
        comments.retain(|comment| comment.thread() == *id);
        if comments.is_empty() { Err(self.no_thread(number, id)) } else { Ok(comments) }
    }

    fn no_thread(&self, number: u64, id: &ThreadId) -> PortError {
        PortError::NotFound(format!("{}#{number} has no thread {id}. `ost pr threads` lists them.", self.name))
    }

    pub(super) async fn threads(&self, number: u64) -> PortResult<Vec<ReviewThread>> {
        let comments = self.inline_comments(number).await?;
        let nodes = if comments.is_empty() { Vec::new() } else { self.thread_nodes(number).await? };
        let mut threads: Vec<ReviewThread> = Vec::new();
        for inline in &comments {
            let (id, comment) = (inline.thread(), unmarked(self.raw_inline(inline)));
            match threads.iter_mut().rfind(|thread| thread.id == id) {
                Some(thread) => thread.comments.push(comment),
                None => {
                    let resolved = nodes.iter().any(|it| it.is_resolved && it.first_comment == Some(inline.comment.id));
                    let url = Some(inline.comment.html_url.clone());
                    threads.push(ReviewThread { id, place: inline.place(), url, resolved, comments: vec![comment] });
                }
            }
        }
        Ok(threads)
    }

    pub(super) async fn unresolved_threads(&self, number: u64) -> PortResult<u32> {
        Ok(self.thread_nodes(number).await?.iter().map(|node| u32::from(!node.is_resolved)).sum())
    }

    pub(super) async fn resolve(&self, number: u64, id: &ThreadId) -> PortResult<()> {
        self.writer().await?;
        let first = self.thread(number, id).await?[0].comment.id;
        let node = self.thread_nodes(number).await?.into_iter().find(|node| node.first_comment == Some(first));
        match node.ok_or_else(|| self.no_thread(number, id))? {
            Node { is_resolved: true, .. } => Ok(()),
            // GitHub asks for write access to the contents, of all things. This token never leaves the process.
            Node { id, .. } => {
                self.graphql(Purpose::Write(Access::Write), RESOLVE, json!({ "id": id })).await.map(drop)
            }
        }
    }

    async fn thread_nodes(&self, number: u64) -> PortResult<Vec<Node>> {
        let (mut nodes, mut after) = (Vec::new(), Value::Null);
        loop {
            let variables =
                json!({ "owner": self.hosted.owner, "name": self.hosted.name, "number": number, "after": after });
            let data = self.graphql(Purpose::Read, THREADS, variables).await?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            nodes.extend(page["nodes"].as_array().into_iter().flatten().map(|node| Node {
                id: node["id"].clone(),
                is_resolved: node["isResolved"] == true,
                first_comment: node["comments"]["nodes"][0]["fullDatabaseId"].as_str().and_then(|id| id.parse().ok()),
            }));
            let next = &page["pageInfo"]["endCursor"];
            if page["pageInfo"]["hasNextPage"] != true || *next == after {
                return Ok(nodes);
            }
            after = next.clone();
        }
    }
}
