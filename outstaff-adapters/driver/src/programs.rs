//! Finding a runtime's program, and learning at the start whether it can be driven.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_core::sandbox::Confinement;
use outstaff_core::text::first_line;
use outstaff_ports::{AdapterContext, Launch, PortError, PortResult, Process};
use tokio::sync::Mutex;

use crate::{ModelAccess, read_tail};

/// How long a program has for its first answer.
pub const START_TIMEOUT: Duration = Duration::from_secs(60);

/// A program that an adapter drives.
#[derive(Clone, Copy, Debug)]
pub struct Cli {
    /// What people call it.
    pub title: &'static str,
    /// Its name on the `PATH`.
    pub program: &'static str,
    /// The npm package that it comes in.
    pub package: &'static str,
    /// The version that is tested. An older one is refused, and so is another major version.
    pub tested: [u32; 3],
}

impl Cli {
    /// The option that names another program.
    pub const COMMAND: AdapterOption = AdapterOption {
        name: "command",
        about: "the program: a name on the PATH, or a path from the team file's folder",
        required: false,
        shape: OptionShape::Text,
    };

    fn judge(&self, path: &Path, printed: &str) -> PortResult<()> {
        let numbers = |word: &str| -> Option<[u32; 3]> {
            let numbers = word.split(['.', '-', '+']).take(3).map(|number| number.parse().ok());
            numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
        };
        let (Self { title, package, tested, .. }, path) = (self, path.display());
        let dotted = |version: [u32; 3]| version.map(|number| number.to_string()).join(".");
        let fault = match printed.split_whitespace().find_map(numbers) {
            Some(found) if found[0] == tested[0] && found >= *tested => return Ok(()),
            Some(found) => format!("{path} is {title} {}, which Outstaff cannot drive", dotted(found)),
            None => format!("{path} does not say which version of {title} it is ({})", first_line(printed, 300)),
        };
        let (major, tested) = (tested[0], dotted(*tested));
        Err(PortError::NotSetUp(format!(
            "{fault}. It takes {tested} or a later {major}.x: `npm install -g {package}@{tested}`."
        )))
    }
}

/// A program, and when it was last changed.
type Installed = (PathBuf, Option<SystemTime>);

/// Finds programs, and remembers which have passed, so that a team's agents do not each ask.
#[derive(Clone, Debug)]
pub struct Programs {
    path: Option<OsString>,
    passed: Arc<Mutex<HashSet<Installed>>>,
}

impl Programs {
    /// Looks on this `PATH`.
    pub fn on(path: Option<OsString>) -> Self {
        Self { path, passed: Arc::default() }
    }

    /// The runtime's `command`, or else the CLI's usual program; and the way to the model, if that was found.
    pub fn find(
        &self,
        cli: &Cli,
        context: &AdapterContext,
        access: PortResult<ModelAccess>,
    ) -> PortResult<(PathBuf, ModelAccess)> {
        let (Cli { title, program, package, .. }, chosen) =
            (cli, context.text_option(PortKind::Runtime, Cli::COMMAND.name));
        if let Ok(found) = which::which_in(chosen.unwrap_or(program), self.path.as_ref(), &context.team_dir) {
            return Ok((found, access?));
        }
        let cause = match chosen {
            Some(command) => format!("The runtime's `command`, `{command}`, is not a program that can be run."),
            None => format!("{title} is not installed: there is no `{program}` on the PATH."),
        };
        // Someone who has neither should not have to start twice to learn it.
        let also = access.err().map(|error| format!("\n{error}")).unwrap_or_default();
        Err(PortError::NotSetUp(format!(
            "{cause} Install {title} with `npm install -g {package}`, or give a program's path as the runtime's \
             `command` in the team file.{also}"
        )))
    }

    /// Fails unless the program is a version of the CLI that can be driven.
    pub async fn check_version(&self, cli: &Cli, path: &Path, context: &AdapterContext) -> PortResult<()> {
        let file = (path.to_owned(), path.metadata().and_then(|about| about.modified()).ok());
        let mut passed = self.passed.lock().await;
        if !passed.contains(&file) {
            let read = |Process { stdout, stderr, .. }| async {
                let (printed, errors) = tokio::join!(read_tail(stdout), read_tail(stderr));
                if printed.is_empty() { errors } else { printed }
            };
            cli.judge(path, &try_out(context, path, vec!["--version".into()], read).await?)?;
            passed.insert(file);
        }
        Ok(())
    }
}

/// Runs a program in the sandbox, with an empty home and no credential, for as long as `talk` takes.
pub async fn try_out<F: Future>(
    context: &AdapterContext,
    program: &Path,
    args: Vec<OsString>,
    talk: impl FnOnce(Process) -> F,
) -> PortResult<F::Output> {
    let dir = tempfile::TempDir::with_prefix("ost-trial-");
    let dir = dir.map_err(|error| PortError::unavailable("make a temporary directory", error))?;
    let (home, mut env) = (dir.path().to_owned(), context.launcher.base_env());
    env.extend(["HOME", "TMPDIR"].map(|name| (name.into(), home.clone().into())));
    let confinement = Confinement { home: Some(home.clone()), write: vec![home.clone()], ..Confinement::default() };
    let group = context.launcher.group(home.join("processes"), confinement).await?;
    let process = group.launch(Launch { program: program.into(), args, cwd: home, env, merge_output: false }).await?;
    let said = tokio::time::timeout(START_TIMEOUT, talk(process)).await;
    group.end().await;
    said.map_err(|_| PortError::Unavailable(format!("{} did not answer within a minute.", program.display())))
}
