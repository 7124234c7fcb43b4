//! Files on issues. A file's id is enough to download it with no key, so it is never logged.

use base64::prelude::*;
use mime_guess::mime;
use outstaff_core::ids::{OnceKey, TicketKey};
use outstaff_core::ticket::Attachment;
use outstaff_core::time::{Timestamp, rfc3339};
use outstaff_http::{Method, once};
use outstaff_ports::PortResult;
use serde::Deserialize;
use serde_json::json;

use crate::member::Member;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    id: String,
    filename: String,
    size_bytes: u64,
    #[serde(deserialize_with = "rfc3339")]
    created_at: Timestamp,
}

impl From<File> for Attachment {
    /// The service does not keep who attached it.
    fn from(file: File) -> Self {
        Self {
            id: file.id.into(),
            name: file.filename,
            size: file.size_bytes,
            author: "unknown".into(),
            at: file.created_at,
        }
    }
}

pub(super) async fn list(member: &Member, issue: u64) -> PortResult<Vec<Attachment>> {
    let mut files: Vec<File> =
        member.api.fetch(member.api.at(Method::GET, &format!("issues/{issue}/attachments"))).await?;
    files.sort_by_key(|file| file.created_at);
    Ok(files.into_iter().map(Into::into).collect())
}

/// The content of a file that [`list`] gave.
pub(super) async fn content(member: &Member, file: &Attachment) -> PortResult<Vec<u8>> {
    member.api.download(member.api.at(Method::GET, &format!("attachments/{}/raw", file.id))).await
}

/// A file can carry no marker, so a repeat is known by its name and its bytes.
pub(super) async fn attach(
    member: &Member,
    ticket: &TicketKey,
    name: &str,
    bytes: &[u8],
    key: Option<&OnceKey>,
) -> PortResult<Attachment> {
    member.writer().await?;
    let (api, issue) = (&member.api, member.issue_id(ticket).await?);
    let find = |_| async move {
        for file in list(member, issue).await? {
            if file.name == name && file.size == bytes.len() as u64 && content(member, &file).await? == bytes {
                return Ok(Some(file));
            }
        }
        Ok(None)
    };
    let write = async {
        let file = json!({
            "filename": name, "contentType": media_type(name, bytes), "contentBase64": BASE64_STANDARD.encode(bytes),
        });
        let request = api.at(Method::POST, &format!("issues/{issue}/attachments/import"));
        api.fetch::<File>(request.json(&file)).await.map(Into::into)
    };
    once::write(key, find, write).await
}

/// A server takes only listed types, and by default no JSON or source code. Those go as the plain text that they are.
fn media_type(name: &str, bytes: &[u8]) -> String {
    let named = mime_guess::from_path(name).first_or_octet_stream();
    let is_listed = named.type_() == mime::IMAGE || matches!(named.subtype().as_str(), "csv" | "markdown" | "pdf");
    if !is_listed && str::from_utf8(bytes).is_ok() { mime::TEXT_PLAIN } else { named }.to_string()
}
