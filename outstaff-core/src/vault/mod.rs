//! Vaults: an agent's memory as a git repository. What is where in one, and who may write it.

mod artifact;
mod merge;

use std::collections::BTreeMap;

pub use artifact::{Artifact, Publication, Published, Vacancy};
pub use merge::{merge, nearest};
use serde_json::{Value, json};

use crate::ids::{CommitId, Handle, RepoName};
use crate::ledger::sha256;
use crate::protocol::Offer;
use crate::round::{SHORTEST_LINE, giveaways};
use crate::team::{Person, Team};
use crate::text::{first_line, printable};
use crate::time::Timestamp;

/// Files with their contents, by their paths from the top.
pub type VaultFiles = BTreeMap<String, Vec<u8>>;

/// Files to write, or with `None` to delete.
pub type VaultChanges = BTreeMap<String, Option<Vec<u8>>>;

/// A commit in a vault's history.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// Its id.
    pub commit: CommitId,
    /// When it was written.
    pub at: Timestamp,
    /// Its author's name.
    pub author: String,
    /// The first line of its message.
    pub subject: String,
}

/// A vault's one branch.
pub const BRANCH: &str = "main";

/// The message of a vault's first commit. By it an agent tells a vault that was made anew from one that was purged.
pub const FIRST_COMMIT: &str = "Begin the vault";

/// The index of the memory, which is in every round.
pub const MEMORY: &str = "MEMORY.md";
/// The folder for longer notes.
pub const NOTES: &str = "notes";
/// The folder with a file for each day.
pub const JOURNAL: &str = "journal";
/// The folder of what was published.
pub const ARTIFACTS: &str = "artifacts";
/// The folder of the office's metadata.
pub const OFFICE: &str = ".office";
/// The folder of the links to the agent's clones, which is in the checkout only.
pub const LINKS: &str = "work";

const IDENTITY: &str = "CLAUDE.md";
const METADATA: &str = ".office/vault.json";

/// What only the office may change, with all that is below it.
pub const PROTECTED: [&str; 2] = [IDENTITY, OFFICE];

/// What the agent writes, with all that is below it.
pub const WRITABLE: [&str; 3] = [MEMORY, NOTES, JOURNAL];

/// The most bytes of a file that is committed or checked out.
pub const LARGEST_FILE: usize = crate::verbs::FILE_LIMIT;

/// The vault's `.gitignore`.
pub const IGNORED: &str = "\
# The links to the agent's clones, and the files that are rendered for its runtime.
/work/
/.agents/
/.claude/
/.codex/
/references/
/skills/
/templates/
";

words! {
    /// What had to be done to a vault.
    pub enum Upkeep {
        /// It was made.
        Created = "created",
        /// Its protected files were brought in line with the team file.
        Updated = "updated",
        /// Someone else had changed its protected files on the forge, and they were put back.
        Restored = "restored",
        /// The same, in the agent's checkout.
        RestoredInCheckout = "restored_in_checkout",
    }
}

/// The name of a person's vault.
pub fn name(team: &Team, owner: &Handle) -> RepoName {
    format!("{}{owner}", team.memory.repo_prefix).into()
}

/// The name of the repository that new vaults start from, if the team has one.
pub fn template_name(team: &Team) -> RepoName {
    format!("{}template", team.memory.repo_prefix).into()
}

/// Whether a path is one of these, or below one.
pub fn is_within(path: impl AsRef<[u8]>, tops: &[&str]) -> bool {
    let top = path.as_ref().split(|&byte| byte == b'/').next().unwrap_or_default();
    tops.iter().any(|known| known.as_bytes() == top)
}

/// The protected files as they must be. They do not depend on where the agent runs.
pub fn protected_files(team: &Team, person: &Person) -> VaultFiles {
    let identity = format!(
        "<!-- The office renders this file from the team file, and undoes any other change. -->\n\n{}\n",
        crate::prompt::portable_identity(team, person)
    );
    let metadata = json!({ "identity": sha256(&identity), "owner": person.handle, "standard": 1 });
    [(IDENTITY.into(), identity.into()), (METADATA.into(), format!("{metadata:#}\n").into())].into()
}

/// The people whose vaults a change of team has to make or rewrite.
pub fn outdated<'a>(before: &Team, after: &'a Team) -> Vec<&'a Person> {
    let known = BTreeMap::from_iter(before.people.iter().map(|person| (&person.handle, person)));
    let is_as_before = |person: &Person| {
        known.get(&person.handle) == Some(&person) && protected_files(before, person) == protected_files(after, person)
    };
    after.people.iter().filter(|person| !is_as_before(person)).collect()
}

/// A new vault's files: the team's template, laid over the embedded one and under the protected files.
pub fn first_files(team: &Team, person: &Person, template: VaultFiles) -> VaultFiles {
    let embedded = [(MEMORY, "# Memory\n\n"), ("notes/.gitkeep", ""), ("journal/.gitkeep", ""), (".gitignore", "")];
    let mut files = VaultFiles::from(embedded.map(|(path, text)| (path.into(), text.into())));
    files.extend(template.into_iter().filter(|(path, _)| !is_within(path, &PROTECTED) && !is_within(path, &[LINKS])));
    files.entry(".gitignore".into()).or_default().splice(..0, IGNORED.bytes());
    files.extend(protected_files(team, person));
    files
}

/// What makes the protected files that were `found` the `wanted` ones.
pub fn corrections(found: &VaultFiles, wanted: &VaultFiles) -> VaultChanges {
    let differing = found.keys().chain(wanted.keys()).filter(|&path| found.get(path) != wanted.get(path));
    differing.map(|path| (path.clone(), wanted.get(path).cloned())).collect()
}

/// The commit that puts a vault's protected files right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mending {
    /// What it amounts to.
    pub what: Upkeep,
    /// Its message.
    pub message: &'static str,
    /// What it changes.
    pub changes: VaultChanges,
}

/// The commit that makes the protected files that were `found` the `wanted` ones, if they differ.
pub fn mending(found: &VaultFiles, wanted: &VaultFiles) -> Option<Mending> {
    let changes = Some(corrections(found, wanted)).filter(|changes| !changes.is_empty())?;
    let (what, message) = if is_as_rendered(found) {
        (Upkeep::Updated, "Follow the team file")
    } else {
        (Upkeep::Restored, "Restore the protected files")
    };
    Some(Mending { what, message, changes })
}

/// Whether these protected files are as an office once rendered them.
fn is_as_rendered(found: &VaultFiles) -> bool {
    let metadata = found.get(METADATA).and_then(|text| serde_json::from_slice::<Value>(text).ok());
    found.len() == 2 && metadata.zip(found.get(IDENTITY)).is_some_and(|(it, text)| it["identity"] == sha256(text))
}

/// The file for a round's journal entry, and what is added to it.
pub fn journal_entry(at: Timestamp, offer: &Offer, entry: &str) -> (String, String) {
    let (Offer { run, kind, subject, title, .. }, time) = (offer, at.to_string());
    let text = format!("## {time}, run {run} ({kind}): {subject} {}\n\n{entry}\n\n", first_line(title, 200));
    (format!("{JOURNAL}/{}.md", at.date()), printable(&text).into_owned())
}

/// A file's content with `***` for each of the secrets.
pub fn masked<'a>(content: &[u8], secrets: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    giveaways(secrets, SHORTEST_LINE).into_iter().fold(content.to_vec(), |content, secret| {
        let mut masked = Vec::with_capacity(content.len());
        for chunk in content.utf8_chunks() {
            masked.extend_from_slice(chunk.valid().replace(secret, "***").as_bytes());
            masked.extend_from_slice(chunk.invalid());
        }
        masked
    })
}
