//! A repository's `setup` and `env`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use outstaff_core::failure::Failure;
use outstaff_core::ids::ItemId;
use outstaff_core::round::{Env, FailedSetup, Home, command_env};
use outstaff_core::team::{EnvValue, Repo};
use outstaff_core::work::TranscriptEntry;
use outstaff_ports::{Launch, RoundHost};
use tokio::io::AsyncReadExt;

use super::{Host, no_room};

/// Runs `$0` with the argument `$1`, and then prints the end of its output. That goes through a file, since a server
/// that it leaves running would hold a pipe open.
const CAPTURED: &str = r#"log=$(mktemp "$TMPDIR/output.XXXXXX") || exit
sh -ec "$0" sh "$1" > "$log" 2>&1 < /dev/null; status=$?; tail -c 2000 "$log"; exit $status"#;

const OUTPUT_LIMIT: u64 = 4000;

/// A checkout that commands are run in.
pub(crate) struct Setting<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) dir: &'a Path,
    /// Whether it was just made.
    pub(crate) new: bool,
    /// Whether its code may see the repository's secrets.
    pub(crate) secrets: bool,
}

/// Lists the item's checkouts whose setup has succeeded, each followed by a zero byte.
pub(crate) fn setup_record(home: &Home, item: ItemId) -> PathBuf {
    super::records(home).join(format!("{item}.setup"))
}

fn mark(record: &Path, dir: &Path, done: bool) -> io::Result<()> {
    let (listed, dir) = (fs::read(record).unwrap_or_default(), dir.as_os_str().as_bytes());
    let others = listed.split(|&byte| byte == 0).filter(|&other| other != dir && !other.is_empty());
    fs::write(record, others.chain(done.then_some(dir)).flat_map(|dir| [dir, b"\0"].concat()).collect::<Vec<_>>())
}

impl Host {
    /// The whole environment of a command that works on these repositories, each with or without its secrets. Where
    /// two name the same variable, the later wins.
    pub(super) fn env<'a>(&self, repos: impl IntoIterator<Item = (&'a Repo, bool)>) -> Result<Env, Failure> {
        let kit = &self.desk.kit;
        let mut env = kit.launcher.base_env();
        for (repo, with_secrets) in repos {
            for (name, value) in &repo.env {
                if with_secrets || matches!(value, EnvValue::Text(_)) {
                    env.insert(name.into(), self.value_of(value, &format!("The `env` of {}", repo.name))?.into());
                }
            }
        }
        let mut env = command_env(env, &kit.home);
        env.extend(self.own_env.get().cloned().unwrap_or_default());
        Ok(env)
    }

    /// A value of the team file's, which `owner` needs. A secret is kept out of reports from now on.
    pub(super) fn value_of(&self, value: &EnvValue, owner: &str) -> Result<String, Failure> {
        let name = match value {
            EnvValue::Text(text) => return Ok(text.clone()),
            EnvValue::Secret { secret } => secret,
        };
        let missing = || Failure::new("secret.missing", format!("{owner} needs the secret {name}. Set it."));
        let secret = self.desk.kit.secrets.get(name)?.ok_or_else(missing)?;
        self.keep_secret(&secret);
        Ok(secret.expose().to_owned())
    }

    /// Runs a script of ours or the team's among the round's processes. The inner error is the end of its output.
    pub(crate) async fn shell(
        &self,
        script: &str,
        argument: &str,
        setting: &Setting<'_>,
    ) -> Result<Result<(), String>, Failure> {
        let launch = Launch {
            program: "sh".into(),
            args: ["-c", CAPTURED, script, argument].map(Into::into).into(),
            cwd: setting.dir.to_owned(),
            env: self.env([(setting.repo, setting.secrets)])?,
            merge_output: true,
        };
        let (process, mut output) = (self.processes().launch(launch).await?, Vec::new());
        let _ = process.stdout.take(OUTPUT_LIMIT).read_to_end(&mut output).await;
        let succeeded = process.exit.await?.success();
        Ok(if succeeded { Ok(()) } else { Err(self.mask(String::from_utf8_lossy(&output).trim())) })
    }

    /// Runs the repository's `setup` in a checkout, unless it has succeeded there.
    pub(crate) async fn set_up(&self, setting: &Setting<'_>) -> Result<Option<FailedSetup>, Failure> {
        let Some(command) = &setting.repo.setup else { return Ok(None) };
        let record = setup_record(&self.desk.kit.home, self.offer.run.item);
        if setting.new {
            mark(&record, setting.dir, false).map_err(no_room)?;
        }
        let listed = fs::read(&record).unwrap_or_default();
        if listed.split(|&byte| byte == 0).any(|dir| dir == setting.dir.as_os_str().as_bytes()) {
            return Ok(None);
        }
        self.transcript.add(self, TranscriptEntry::Called { tool: "setup".into(), input: command.clone() });
        let failed = self.shell(command, "", setting).await?.err();
        let (ok, output) = (failed.is_none(), failed.clone().unwrap_or_default());
        self.transcript.add(self, TranscriptEntry::Returned { ok, output });
        mark(&record, setting.dir, ok).map_err(no_room)?;
        Ok(failed.map(|output| {
            tracing::warn!(repo = %setting.repo.name, "its `setup` failed");
            FailedSetup { repo: setting.repo.name.clone(), command: command.clone(), output }
        }))
    }
}
