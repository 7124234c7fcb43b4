//! Transcripts as files in one folder.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use outstaff_core::transcript::{Part, Seal};
use outstaff_ports::{PortError, PortResult, Transcripts};
use rustix::io::Errno;
use sha2::{Digest, Sha256};

/// Keeps each part of a transcript as a file. The folder is made when it is first needed, for this user alone. Its
/// parent must exist: a late line must not bring back a state directory that was moved or deleted.
#[derive(Clone, Debug)]
pub struct FileTranscripts(PathBuf);

impl FileTranscripts {
    /// The transcripts in this folder.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Does a job on a part's file, given its folder too. `None` means that there is no such file.
    async fn on_file<T: Send + 'static>(
        &self,
        part: Part,
        doing: &str,
        job: impl FnOnce(&Path, &Path) -> io::Result<T> + Send + 'static,
    ) -> PortResult<Option<T>> {
        let folder = self.0.clone();
        let done = tokio::task::spawn_blocking(move || job(&folder, &folder.join(part.to_string()))).await;
        match done.unwrap_or_else(|crash| Err(crash.into())) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            done => done.map(Some).map_err(|error| {
                let why = format!("Could not {doing} {}: {error}.", self.0.join(part.to_string()).display());
                if can_pass(&error) { PortError::Unavailable(why) } else { PortError::Refused(why) }
            }),
        }
    }
}

/// Whether the machine is only short of room or of descriptors.
fn can_pass(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOSPC | Errno::DQUOT | Errno::MFILE | Errno::NFILE))
}

fn seal_of(of: Part, file: File) -> io::Result<Seal> {
    let (mut reader, mut digest) = (BufReader::new(file), Sha256::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        digest.update(chunk);
        let read = chunk.len();
        reader.consume(read);
    }
    Ok(Seal { of, sha256: hex::encode(digest.finalize()) })
}

#[async_trait]
impl Transcripts for FileTranscripts {
    async fn append(&self, part: Part, mut lines: String) -> PortResult<()> {
        let append = move |folder: &Path, path: &Path| {
            match DirBuilder::new().mode(0o700).create(folder) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
            let (mut file, mut last) = (File::options().read(true).append(true).create(true).open(path)?, [b'\n']);
            file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
            // A line that a crash tore must not take the next one with it.
            if last != [b'\n'] {
                lines.insert(0, '\n');
            }
            file.write_all(lines.as_bytes())
        };
        let gone = || PortError::Refused(format!("Could not write to {}: its parent is gone.", self.0.display()));
        self.on_file(part, "write", append).await?.ok_or_else(gone)
    }

    async fn seal(&self, part: Part) -> PortResult<Option<Seal>> {
        let seal = move |folder: &Path, path: &Path| {
            let file = File::open(path)?;
            file.sync_data()?;
            File::open(folder)?.sync_all()?;
            seal_of(part, file)
        };
        self.on_file(part, "seal", seal).await
    }

    async fn measure(&self, part: Part) -> PortResult<Option<Seal>> {
        self.on_file(part, "read", move |_, path| seal_of(part, File::open(path)?)).await
    }

    async fn parts(&self) -> PortResult<BTreeSet<Part>> {
        let list = async {
            let (mut entries, mut parts) = (tokio::fs::read_dir(&self.0).await?, BTreeSet::new());
            while let Some(entry) = entries.next_entry().await? {
                parts.extend(entry.file_name().to_str().and_then(Part::named));
            }
            io::Result::Ok(parts)
        };
        match list.await {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeSet::new()),
            listed => listed.map_err(|error| PortError::unavailable(format_args!("list {}", self.0.display()), error)),
        }
    }

    async fn read(&self, part: Part) -> PortResult<Option<String>> {
        self.on_file(part, "read", |_, path| Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())).await
    }
}
