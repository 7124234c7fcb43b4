//! Reading and writing a repository's files through the API for git's objects. That for contents stops at 1 MB, and
//! writes one file to a commit.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use outstaff_core::ids::{Branch, CommitId};
use outstaff_core::vault::{BRANCH, VaultChanges, VaultFiles};
use outstaff_http::{Method, Request};
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::access::Purpose;
use crate::client::Repo;

/// The commit at the end of a branch.
pub(super) struct Tip {
    pub(super) commit: CommitId,
    pub(super) top: Entry,
}

/// A file or a folder.
#[derive(Clone, Deserialize)]
pub(super) struct Entry {
    #[serde(rename = "path")]
    pub(super) name: String,
    #[serde(rename = "type")]
    kind: Kind,
    sha: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Blob,
    Tree,
    #[serde(other)]
    Submodule,
}

#[derive(Deserialize)]
struct Object {
    sha: String,
}

impl Entry {
    pub(super) fn is_folder(&self) -> bool {
        self.kind == Kind::Tree
    }
}

impl Repo<'_> {
    /// An object never changes and can be large, so it is not kept for its ETag.
    async fn object<T: DeserializeOwned>(&self, kind: &str, sha: &str) -> PortResult<T> {
        self.call(Purpose::Administer, Method::GET, &[&"git", &kind, &sha]).fetch().await
    }

    /// One that nothing leads to does no harm.
    async fn make(&self, kind: &str, object: Value) -> PortResult<String> {
        let call = self.call(Purpose::Administer, Method::POST, &[&"git", &kind]);
        Ok(call.json(object).with(Request::repeatable).fetch::<Object>().await?.sha)
    }

    pub(super) async fn tip(&self, branch: &Branch) -> PortResult<Option<Tip>> {
        #[derive(Deserialize)]
        struct Commit {
            tree: Object,
        }
        let Some(commit) = self.branch_head(branch).await? else { return Ok(None) };
        let Commit { tree } = self.object("commits", commit.as_str()).await?;
        Ok(Some(Tip { commit, top: Entry { name: String::new(), kind: Kind::Tree, sha: tree.sha } }))
    }

    /// What is in a folder; nothing for a file.
    pub(super) async fn entries(&self, folder: &Entry) -> PortResult<Vec<Entry>> {
        #[derive(Deserialize)]
        struct Tree {
            tree: Vec<Entry>,
        }
        Ok(if folder.is_folder() { self.object::<Tree>("trees", &folder.sha).await?.tree } else { Vec::new() })
    }

    pub(super) async fn entry(&self, tip: &Tip, path: &str) -> PortResult<Option<Entry>> {
        let mut entry = tip.top.clone();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            match self.entries(&entry).await?.into_iter().find(|it| it.name == name) {
                Some(found) => entry = found,
                None => return Ok(None),
            }
        }
        Ok(Some(entry))
    }

    pub(super) async fn content(&self, file: &Entry) -> PortResult<Vec<u8>> {
        #[derive(Deserialize)]
        struct Blob {
            content: String,
        }
        if file.kind != Kind::Blob {
            return Ok(Vec::new());
        }
        let lines = self.object::<Blob>("blobs", &file.sha).await?.content;
        BASE64_STANDARD
            .decode(lines.replace('\n', ""))
            .map_err(|error| PortError::unavailable("read a file on GitHub", error))
    }

    /// The files at or below these entries of the top folder.
    pub(super) async fn files(&self, mut entries: Vec<Entry>) -> PortResult<VaultFiles> {
        let mut files = VaultFiles::new();
        while let Some(entry) = entries.pop() {
            if entry.is_folder() {
                let below = |it: Entry| Entry { name: format!("{}/{}", entry.name, it.name), ..it };
                entries.extend(self.entries(&entry).await?.into_iter().map(below));
            } else {
                files.insert(entry.name.clone(), self.content(&entry).await?);
            }
        }
        Ok(files)
    }

    /// Commits on top of a tip, unless that would change nothing. It is refused if the branch has moved on.
    pub(super) async fn commit(
        &self,
        tip: &Tip,
        changes: &VaultChanges,
        message: &str,
    ) -> PortResult<Option<CommitId>> {
        let mut entries = Vec::new();
        for (path, content) in changes {
            let (field, value) = match content.as_deref().map(|bytes| (bytes, str::from_utf8(bytes))) {
                // GitHub refuses to delete what is not there.
                None if self.entry(tip, path).await?.is_none() => continue,
                None => ("sha", Value::Null),
                Some((_, Ok(text))) if !text.is_empty() && !text.contains('\0') => ("content", text.into()),
                Some((bytes, _)) => {
                    let blob = json!({ "content": BASE64_STANDARD.encode(bytes), "encoding": "base64" });
                    ("sha", self.make("blobs", blob).await?.into())
                }
            };
            entries.push(json!({ "path": path, "mode": "100644", "type": "blob", field: value }));
        }
        if entries.is_empty() {
            return Ok(None);
        }
        let tree = self.make("trees", json!({ "base_tree": tip.top.sha, "tree": entries })).await?;
        if tree == tip.top.sha {
            return Ok(None);
        }
        let commit = self.make("commits", json!({ "message": message, "tree": tree, "parents": [tip.commit] })).await?;
        let call = self.call(Purpose::Administer, Method::PATCH, &[&"git", &"refs", &format!("heads/{BRANCH}")]);
        call.json(json!({ "sha": commit, "force": false })).with(Request::repeatable).send().await?;
        Ok(Some(commit.into()))
    }
}
