//! Both ends of each method that an agent may call.

mod call;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::chat::{ChatMessage, Inbox};
use outstaff_core::doc::{Doc, DocEdit, DocSummary, DocThread, NewDoc};
use outstaff_core::event::Page;
use outstaff_core::ids::{
    AttachmentId, Branch, ChannelId, CommentId, CommitId, Cursor, DocId, Handle, Login, MessageId, MilestoneId,
    OnceKey, PrId, RepoName, ThreadId, TicketKey,
};
use outstaff_core::mail::{Mail, MailId, MailState};
use outstaff_core::pull_request::{
    Check, Conversation, MergeMethod, NewPullRequest, NewReview, PrEdit, PrState, PullRequest, Review, ReviewThread,
};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::ticket::{
    Attachment, Comment, EditOutcome, MilestoneDetail, NewTicket, Ticket, TicketDetail, TicketEdit, TicketFilter,
};
use outstaff_ports::{
    Chat, GitCredentials, Knowledge, Mailbox, PortError, PortResult, Post, Tracker, VaultAccess, Vcs,
};
use serde_json::{Value, json};

pub(super) use self::call::Call;
use self::call::{Parameter, forward};
use super::SentCredentials;
use super::client::Remote;

/// How long a call waits for chat. Proxies end one that is silent for a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(50);

/// A feed tells of everyone's mail.
fn no_feed() -> PortResult<Page> {
    Err(PortError::Forbidden("Only the office reads the workplace's feeds.".into()))
}

fn decoded(content: &str) -> PortResult<Vec<u8>> {
    BASE64_STANDARD.decode(content).map_err(|error| PortError::Refused(format!("The file is not in Base64: {error}.")))
}

forward! {
    Vcs as "vcs", served by plain_vcs {
        fn branch_head(repo: &RepoName, branch: &Branch) -> Option<CommitId>;
        fn contains(repo: &RepoName, descendant: &CommitId, commit: &CommitId) -> bool;
        fn permission(repo: &RepoName, login: &Login) -> Option<Access>;
        fn pull_request(id: &PrId) -> PullRequest;
        fn pull_requests(repo: &RepoName, state: PrState, limit: Option<usize>) -> Vec<PullRequest>;
        fn open(repo: &RepoName, pr: &NewPullRequest) -> PullRequest;
        fn edit(id: &PrId, edits: &[PrEdit]) -> PullRequest;
        fn merge(id: &PrId, method: MergeMethod, head: Option<CommitId>) -> PullRequest;
        fn diff(id: &PrId) -> String;
        fn changed_files(id: &PrId) -> Vec<String>;
        fn conversation(id: &PrId) -> Conversation;
        fn threads(id: &PrId) -> Vec<ReviewThread>;
        fn comment(id: &PrId, body: &str, once: Option<OnceKey>) -> Comment;
        fn review(id: &PrId, review: &NewReview, once: Option<OnceKey>) -> Review;
        fn reply(id: &PrId, thread: &ThreadId, body: &str, once: Option<OnceKey>) -> Comment;
        fn resolve(id: &PrId, thread: &ThreadId) -> ();
        fn acknowledge(id: &PrId, comment: &CommentId) -> ();
        fn seen_by(id: &PrId, comment: &CommentId) -> Vec<Login>;
        fn checks(repo: &RepoName, commit: &CommitId) -> Vec<Check>;
        fn check_log(repo: &RepoName, commit: &CommitId, name: &str) -> String;
    }
    {
        async fn feed(&self, _: Option<Cursor>) -> PortResult<Page> {
            no_feed()
        }

        async fn repository(&self, repo: &RepoName) -> PortResult<Repository> {
            Ok(self.seen_from_here(self.call("vcs", "repository", json!({ "repo": repo })).await?))
        }

        async fn git_credentials(&self, repo: &RepoName, access: Access) -> PortResult<GitCredentials> {
            let arguments = json!({ "repo": repo, "access": access });
            Ok(self.call::<SentCredentials>("vcs", "git_credentials", arguments).await?.into())
        }

        async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
            self.call("vcs", "revoke", json!({ "credentials": SentCredentials::from(credentials) })).await
        }
    }
}

pub(super) async fn vcs(port: &dyn Vcs, mut call: Call) -> PortResult<Value> {
    Ok(match call.method.as_str() {
        "repository" => json!(port.repository(&call.take("repo")?).await?),
        "git_credentials" => {
            json!(SentCredentials::from(&port.git_credentials(&call.take("repo")?, call.take("access")?).await?))
        }
        "revoke" => json!(port.revoke(&call.take::<SentCredentials>("credentials")?.into()).await?),
        _ => plain_vcs(port, call).await?,
    })
}

#[async_trait]
impl VaultAccess for Remote {
    async fn vault(&self) -> PortResult<Repository> {
        Ok(self.seen_from_here(self.call("vault", "vault", json!({})).await?))
    }

    async fn credentials(&self, access: Access) -> PortResult<GitCredentials> {
        Ok(self.call::<SentCredentials>("vault", "credentials", json!({ "access": access })).await?.into())
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.call("vault", "revoke", json!({ "credentials": SentCredentials::from(credentials) })).await
    }
}

pub(super) async fn vault(port: &dyn VaultAccess, mut call: Call) -> PortResult<Value> {
    Ok(match call.method.as_str() {
        "vault" => json!(port.vault().await?),
        "credentials" => json!(SentCredentials::from(&port.credentials(call.take("access")?).await?)),
        "revoke" => json!(port.revoke(&call.take::<SentCredentials>("credentials")?.into()).await?),
        _ => return Err(call.unknown()),
    })
}

forward! {
    Mailbox as "mail", served by mail {
        fn send(to: &Handle, subject: &str, body: &str, once: Option<OnceKey>) -> Mail;
        fn list(to: &Handle, with_closed: bool, limit: usize) -> Vec<Mail>;
        fn read(id: &MailId) -> (Mail, Vec<Comment>);
        fn reply(id: &MailId, body: &str, once: Option<OnceKey>) -> Mail;
        fn mark(id: &MailId, from: Option<MailState>, to: MailState) -> Mail;
    }
    {}
}

forward! {
    Tracker as "tracker", served by plain_tracker {
        fn ticket(key: &TicketKey) -> Ticket;
        fn detail(key: &TicketKey, comments: usize) -> TicketDetail;
        fn list(filter: &TicketFilter) -> Vec<Ticket>;
        fn create(ticket: &NewTicket, once: Option<OnceKey>) -> Ticket;
        fn edit(key: &TicketKey, edits: &[TicketEdit], once: Option<OnceKey>) -> Vec<EditOutcome>;
        fn fields(key: &TicketKey) -> BTreeMap<String, f64>;
        fn create_milestone(title: &str, body: &str) -> MilestoneDetail;
        fn milestones(with_closed: bool) -> Vec<MilestoneDetail>;
        fn milestone(id: &MilestoneId) -> MilestoneDetail;
        fn close_milestone(id: &MilestoneId) -> MilestoneDetail;
        fn attachments(key: &TicketKey) -> Vec<Attachment>;
    }
    {
        async fn feed(&self, _: Option<Cursor>) -> PortResult<Page> {
            no_feed()
        }

        async fn attach(
            &self,
            key: &TicketKey,
            name: &str,
            content: Vec<u8>,
            once: Option<OnceKey>,
        ) -> PortResult<Attachment> {
            let content = BASE64_STANDARD.encode(content);
            self.call("tracker", "attach", json!({ "key": key, "name": name, "content": content, "once": once })).await
        }

        async fn attachment(&self, key: &TicketKey, id: &AttachmentId) -> PortResult<Vec<u8>> {
            decoded(&self.call::<String>("tracker", "attachment", json!({ "key": key, "id": id })).await?)
        }
    }
}

pub(super) async fn tracker(port: &dyn Tracker, mut call: Call) -> PortResult<Value> {
    Ok(match call.method.as_str() {
        "attach" => {
            let (name, content) = (call.take::<String>("name")?, decoded(&call.take::<String>("content")?)?);
            json!(port.attach(&call.take("key")?, &name, content, call.take("once")?).await?)
        }
        "attachment" => BASE64_STANDARD.encode(port.attachment(&call.take("key")?, &call.take("id")?).await?).into(),
        _ => plain_tracker(port, call).await?,
    })
}

forward! {
    Knowledge as "knowledge", served by knowledge {
        fn link_ticket(doc: &DocId, ticket: &TicketKey) -> ();
        fn linked(ticket: &TicketKey) -> Vec<DocSummary>;
        fn search(query: &str, limit: usize) -> Vec<DocSummary>;
        fn doc(id: &DocId, version: Option<u32>) -> Doc;
        fn revisions(id: &DocId, limit: usize) -> Vec<DocSummary>;
        fn create(doc: &NewDoc, once: Option<OnceKey>) -> DocSummary;
        fn update(id: &DocId, edit: &DocEdit) -> DocSummary;
        fn threads(id: &DocId) -> Vec<DocThread>;
        fn comment(id: &DocId, anchor_text: Option<String>, body: &str, once: Option<OnceKey>) -> Comment;
        fn reply(id: &DocId, to: &CommentId, body: &str, once: Option<OnceKey>) -> Comment;
    }
    {
        async fn feed(&self, _: Option<Cursor>) -> PortResult<Page> {
            no_feed()
        }
    }
}

forward! {
    Chat as "chat", served by plain_chat {
        fn direct(with: &Login) -> ChannelId;
        fn post(channel: &ChannelId, post: Post) -> MessageId;
        fn inbox(cursor: Option<Cursor>) -> Inbox;
        fn history(
            channel: &ChannelId, thread: Option<MessageId>, before: Option<MessageId>, limit: usize
        ) -> Vec<ChatMessage>;
        fn acknowledge(channel: &ChannelId, message: &MessageId) -> ();
        fn seen_by(channel: &ChannelId, message: &MessageId) -> Vec<Login>;
    }
    {
        async fn nudged(&self, cursor: &Cursor) {
            loop {
                match self.call("chat", "nudged", json!({ "cursor": cursor })).await {
                    Ok(true) => return,
                    Ok(false) => {}
                    // The reading that follows waits the outage out. If it works, this must not spin.
                    Err(_) => return tokio::time::sleep(Duration::from_secs(1)).await,
                }
            }
        }
    }
}

pub(super) async fn chat(port: &dyn Chat, mut call: Call) -> PortResult<Value> {
    if call.method != "nudged" {
        return plain_chat(port, call).await;
    }
    let cursor = call.take("cursor")?;
    let waited = call.stop.unless_raised(tokio::time::timeout(LONGEST_WAIT, port.nudged(&cursor))).await;
    waited.map(|nudged| nudged.is_ok().into()).ok_or_else(|| PortError::Unavailable("The office is stopping.".into()))
}
