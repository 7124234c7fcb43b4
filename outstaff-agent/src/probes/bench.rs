//! Running a probe's commands as a round's would run.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::ids::ItemId;
use outstaff_core::round::{Home, command_env};
use outstaff_core::sandbox::Confinement;
use outstaff_core::team::Person;
use outstaff_core::text::first_line;
use outstaff_ports::{AdapterContext, GitCredentials, Launch, ProcessGroup, within};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

const PATIENCE: Duration = Duration::from_secs(120);

/// The token is in the environment, and on no command line.
const HELPER: &str = r#"!f() { echo "username=$PROBE_USER"; echo "password=$PROBE_TOKEN"; }; f"#;

/// What git says when the other side turns it away, as opposed to when it cannot get there.
const TURNED_AWAY: [&str; 5] = ["[remote rejected]", "error: 403", "error: 401", "Authentication failed", "not found"];

pub(super) struct Bench<'a> {
    context: &'a AdapterContext,
    home: Home,
    dir: TempDir,
    group: Box<dyn ProcessGroup>,
}

/// How a script ended: well, or with this output.
pub(super) type Ran = Result<(), String>;

impl<'a> Bench<'a> {
    pub(super) async fn new(context: &'a AdapterContext, person: &Person, home: &Path) -> Result<Self, Failure> {
        let dir = tempfile::Builder::new().prefix("ost-probe-").tempdir().map_err(crate::round::no_room)?;
        let (team, home) = (&context.team, Home::new(home));
        let confinement = Confinement::round(team, person, team.profile(person), &home, ItemId(0), dir.path());
        let group = context.launcher.group(dir.path().join("group"), confinement).await?;
        Ok(Self { context, home, dir, group })
    }

    /// Runs a shell script in the probe's folder, in which git signs in with these credentials.
    pub(super) async fn sh(
        &self,
        script: &str,
        args: Vec<OsString>,
        as_: Option<&GitCredentials>,
    ) -> Result<Ran, Failure> {
        let mut env = command_env(self.context.launcher.base_env(), &self.home);
        // The agent's own settings for git are its to write, and so could make a probe say anything.
        let sealed = [("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1"), ("LC_ALL", "C")];
        let signed = as_.into_iter().flat_map(|it| {
            [
                ("GIT_CONFIG_COUNT", "1"),
                ("GIT_CONFIG_KEY_0", "credential.helper"),
                ("GIT_CONFIG_VALUE_0", HELPER),
                ("PROBE_USER", &it.username),
                ("PROBE_TOKEN", it.password.expose()),
                ("GIT_AUTHOR_NAME", &it.author_name),
                ("GIT_COMMITTER_NAME", &it.author_name),
                ("GIT_AUTHOR_EMAIL", &it.author_email),
                ("GIT_COMMITTER_EMAIL", &it.author_email),
            ]
        });
        env.extend(sealed.into_iter().chain(signed).map(|(name, value)| (name.into(), value.into())));
        env.insert("TMPDIR".into(), self.dir.path().into());
        let args = ["-ec", script, "sh"].map(OsString::from).into_iter().chain(args).collect();
        let launch = Launch { program: "sh".into(), args, cwd: self.dir.path().to_owned(), env, merge_output: true };
        let run = async {
            let (process, mut output) = (self.group.launch(launch).await?, Vec::new());
            let _ = process.stdout.take(1 << 16).read_to_end(&mut output).await;
            Ok(if process.exit.await?.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output).into_owned()) })
        };
        let ran = within(&*self.context.clock, PATIENCE, run).await;
        ran.unwrap_or_else(|| Err(Failure::new("probe.slow", "The probe took too long.")))
    }

    /// Runs a script whose last command is a git that talks to the code host, and says whether that let it. `$1` is
    /// the address. Any other failure is an error, so that it cannot pass for a protection.
    pub(super) async fn is_let(&self, script: &str, url: &str, credentials: &GitCredentials) -> Result<bool, Failure> {
        match self.sh(script, vec![url.into()], Some(credentials)).await? {
            Ok(()) => Ok(true),
            Err(output) if TURNED_AWAY.iter().any(|words| output.contains(words)) && !output.starts_with("sh: ") => {
                Ok(false)
            }
            Err(output) => {
                Err(Failure::new("probe.failed", format!("The probe went wrong: {}", first_line(&output, 300))))
            }
        }
    }

    pub(super) async fn end(self) {
        self.group.end().await;
    }
}
