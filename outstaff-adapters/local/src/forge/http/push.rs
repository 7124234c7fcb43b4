//! Taking a push.
//!
//! Git receives and verifies the objects, but under names of ours. The forge then judges the updates and moves the
//! refs itself, so no rule depends on a hook, and a git that outlives a killed forge can move no branch.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use outstaff_core::ids::CommitId;
use outstaff_core::limits::in_units;
use outstaff_core::text::{clip, first_line};
use outstaff_ports::random_token;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, Take};

use super::{Refusal, Service, packets, reader};
use crate::fault::Outcome;
use crate::forge::git::INCOMING;
use crate::forge::refs::{RefUpdate, Verdict};
use crate::forge::{Forge, Hosted};
use crate::limits::{FETCH_REQUEST_BYTES, PUSH_BYTES, REFS_IN_A_PUSH};

/// Objects are checked, but for the harmless flaws that old histories have, and are on disk before they are used.
const RECEIVE_SETTINGS: &[&str] = &[
    "core.fsync=objects,pack-metadata",
    "receive.autogc=false",
    "receive.fsckObjects=true",
    "receive.fsck.badTimezone=ignore",
    "receive.fsck.missingSpaceBeforeDate=ignore",
    "receive.fsck.zeroPaddedFilemode=ignore",
];

const MESSAGE_CHARS: usize = 4000;

pub(super) async fn serve(
    State(forge): State<Arc<Forge>>,
    Path(path): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (repo, account) = forge.admit(&path, Service::Receive, &headers)?;
    let mut input = reader(&headers, body).take(PUSH_BYTES as u64);
    let mut commands = (&mut input).take(FETCH_REQUEST_BYTES as u64);
    let request = Request::read(&mut commands).await.map_err(Refusal::unreadable)?;
    if request.updates.is_empty() {
        // Git tries its credentials with an empty push before it sends a large one.
        return Ok(Service::Receive.respond("result", ()));
    }
    if request.updates.len() > REFS_IN_A_PUSH {
        return give_up(input, &format!("A push may update {REFS_IN_A_PUSH} refs. Push fewer at a time.")).await;
    }
    let (received, messages) = receive(&repo, &request, &mut input).await?;
    discard(&mut input).await?;
    if input.limit() == 0 {
        return give_up(input, &format!("A push may have {}. Push the history in parts.", in_units(PUSH_BYTES))).await;
    }
    let pushed = async {
        let (mut turn, updates, atomic) = (forge.turn(&repo).await?, request.updates.clone(), request.wants("atomic"));
        forge.whole(async move { turn.push(&account, updates, received, atomic).await }).await
    };
    let verdicts = pushed.await.unwrap_or_else(|fault| vec![Err(fault.0.to_string()); request.updates.len()]);
    Ok(Service::Receive.respond("result", request.report(&verdicts, &messages)))
}

/// A client reads no answer until it has sent everything.
async fn discard(input: &mut (impl AsyncRead + Unpin)) -> Result<u64, Refusal> {
    tokio::io::copy(input, &mut tokio::io::sink()).await.map_err(Refusal::unreadable)
}

/// Refuses a whole push. Git would show only the status of an HTTP error.
async fn give_up(mut input: Take<impl AsyncRead + Unpin>, why: &str) -> Result<Response, Refusal> {
    discard(input.get_mut()).await?;
    let mut answer = Vec::new();
    packets::write_on_band(&mut answer, packets::FATAL, why.as_bytes());
    answer.extend(packets::FLUSH);
    Ok(Service::Receive.respond("result", answer))
}

/// What a push says before its objects.
#[derive(Default)]
struct Request {
    updates: Vec<RefUpdate>,
    capabilities: String,
    /// The lines in which a shallow clone says where its history ends.
    shallow: Vec<String>,
}

impl Request {
    /// It stops at the first update past the limit.
    async fn read(input: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let mut request = Self::default();
        while let Some(line) = packets::read(input).await? {
            if line.strip_prefix("shallow ").is_some_and(is_object_id) {
                request.shallow.push(line);
                continue;
            }
            let (command, capabilities) = line.split_once('\0').unwrap_or((&line, ""));
            request.capabilities.push_str(capabilities);
            request.updates.push(update(command).ok_or_else(|| io::Error::other("a line is no update of a ref"))?);
            if request.updates.len() > REFS_IN_A_PUSH {
                break;
            }
        }
        let mut names = std::collections::HashSet::new();
        if !request.updates.iter().all(|update| names.insert(&update.name)) {
            return Err(io::Error::other("it updates a ref twice"));
        }
        Ok(request)
    }

    fn wants(&self, capability: &str) -> bool {
        self.capabilities.split(' ').any(|wanted| wanted == capability)
    }

    fn report(&self, verdicts: &[Verdict], messages: &str) -> Vec<u8> {
        let mut report = Vec::new();
        if self.wants("report-status") || self.wants("report-status-v2") {
            packets::write(&mut report, b"unpack ok\n");
            for (RefUpdate { name, .. }, verdict) in self.updates.iter().zip(verdicts) {
                let line = match verdict {
                    Ok(()) => format!("ok {name}\n"),
                    Err(why) => format!("ng {} {}\n", clip(name, MESSAGE_CHARS), first_line(why, MESSAGE_CHARS)),
                };
                packets::write(&mut report, line.as_bytes());
            }
            report.extend(packets::FLUSH);
        }
        if !self.wants("side-band-64k") {
            return report;
        }
        let mut banded = Vec::new();
        packets::write_on_band(&mut banded, packets::MESSAGES, clip(messages, MESSAGE_CHARS).as_bytes());
        packets::write_on_band(&mut banded, packets::REPORT, &report);
        banded.extend(packets::FLUSH);
        banded
    }
}

fn update(command: &str) -> Option<RefUpdate> {
    let mut words = command.splitn(3, ' ');
    let (old, new, name) = (words.next()?, words.next()?, words.next()?);
    let object = |id: &str| id.bytes().any(|digit| digit != b'0').then(|| CommitId::new(id.to_ascii_lowercase()));
    (is_object_id(old) && is_object_id(new)).then(|| RefUpdate {
        name: name.into(),
        old: object(old),
        new: object(new),
    })
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Has git take in the objects. Says for each update whether all that it needs is here, and what git had to say.
async fn receive(
    repo: &Hosted,
    request: &Request,
    pack: &mut (impl AsyncRead + Unpin),
) -> Outcome<(Vec<Verdict>, String)> {
    let incoming = Incoming::new(repo);
    let Some(commands) = incoming.commands(request) else {
        return Ok((vec![Ok(()); request.updates.len()], String::new()));
    };
    let mut git = repo.git();
    git.args(RECEIVE_SETTINGS.iter().flat_map(|setting| ["-c", setting])).args([
        "receive-pack",
        "--stateless-rpc",
        ".",
    ]);
    let mut child = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().expect("it was piped");
    // If git stops reading, its report says why.
    let send = async move {
        stdin.write_all(&commands).await?;
        tokio::io::copy(pack, &mut stdin).await
    };
    let output = tokio::join!(send, child.wait_with_output()).1?;

    let (mut report, mut said) = (&output.stdout[..], HashMap::new());
    while let Ok(Some(line)) = packets::read(&mut report).await {
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["ok", name] => drop(said.insert(name.to_owned(), Ok(()))),
            ["ng", name, why] => drop(said.insert(name.to_owned(), Err(why.to_owned()))),
            _ => {}
        }
    }
    let verdicts = request.updates.iter().enumerate().map(|(at, update)| match update.new {
        None => Ok(()),
        Some(_) => said.remove(&incoming.name(at)).unwrap_or_else(|| Err("its objects did not arrive".into())),
    });
    Ok((verdicts.collect(), String::from_utf8_lossy(&output.stderr).into_owned()))
}

/// The refs that one push is received under. They go at once: git keeps objects that are new even when unused.
struct Incoming {
    prefix: String,
    folder: PathBuf,
}

impl Incoming {
    fn new(repo: &Hosted) -> Self {
        let prefix = format!("{INCOMING}/{}", &random_token().expose()[..16]);
        Self { folder: repo.path.join(&prefix), prefix }
    }

    fn name(&self, at: usize) -> String {
        format!("{}/{at}", self.prefix)
    }

    /// What to tell git in place of the client's commands; `None` if the push only deletes, and so has no objects.
    fn commands(&self, request: &Request) -> Option<Vec<u8>> {
        let digits = request.updates.iter().find_map(|update| update.new.as_ref())?.as_str().len();
        let format = if digits == 64 { "sha256" } else { "sha1" };
        let mut commands = Vec::new();
        for line in &request.shallow {
            packets::write(&mut commands, line.as_bytes());
        }
        for (at, update) in request.updates.iter().enumerate() {
            let Some(new) = &update.new else { continue };
            let line = format!("{:0digits$} {new} {}\0 report-status object-format={format}", 0, self.name(at));
            packets::write(&mut commands, line.as_bytes());
        }
        commands.extend(packets::FLUSH);
        Some(commands)
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.folder).ok();
    }
}
