//! The sandbox: from what a group is confined to, by way of this machine's paths, to the kernel's rules.

mod gaps;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "macos.rs")]
pub(crate) mod kernel;
mod paths;
mod system;
mod toolchains;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use gaps::SandboxGap;
use outstaff_core::round::Env;
use outstaff_core::sandbox::{Confinement, TOOL_DIRS};
use outstaff_core::team;
use outstaff_ports::{PortError, PortResult};
pub(crate) use paths::real;
use paths::{all_but, within};
use serde::{Deserialize, Serialize};

use crate::environment::{self, CargoSettings};
use crate::users::barrier;

/// What the sandbox is to open and to keep closed on this machine.
#[derive(Clone, Debug, Default)]
pub struct SandboxSettings {
    /// The team file's `sandbox`.
    pub team: team::Sandbox,
    /// Directories that stay closed even inside an open one, such as those for state and secrets.
    pub private: Vec<PathBuf>,
    /// The user's own checkout. It is closed too, unless the team file opens it.
    pub project: Option<PathBuf>,
    /// Uses no later version of Landlock than this, to try what an older kernel would give.
    pub landlock_abi: Option<i32>,
}

/// All that one program may reach.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Rules {
    read: Vec<OsString>,
    write: Vec<OsString>,
    /// The version of the kernel's sandbox to use; 0 if it has none.
    level: i32,
}

/// What every program may reach on this machine. It is looked up once.
pub(crate) struct Sandbox {
    common: Rules,
    private: Vec<PathBuf>,
    homes: Vec<PathBuf>,
    cargo: Option<CargoSettings>,
    /// The directories on the `PATH` that agents' own users cannot get to.
    barred: Vec<PathBuf>,
}

impl Sandbox {
    /// `host` is the user's environment and `passed_on` what programs get of it. `ost` is our own program.
    pub(crate) fn survey(settings: &SandboxSettings, host: &Env, passed_on: &Env, ost: &Path) -> Self {
        let user_home = environment::user_home(host).map(real);
        let cargo = CargoSettings::find(host);
        // Toolchains may be inside these, but none of them is one.
        let temp_dir = host.get(OsStr::new("TMPDIR")).map_or(Path::new("/tmp"), Path::new);
        let homes: Vec<_> = user_home.iter().cloned().chain([real(temp_dir), real("/tmp".as_ref())]).collect();
        let private: Vec<_> = settings.private.iter().map(|dir| real(dir)).collect();
        let project = settings.project.as_deref().map(real);
        let project = project.filter(|project| !homes.iter().any(|home| home.starts_with(project)));
        let credentials = environment::credential_files(host).map(|file| real(&file)).chain(system::for_root_alone());
        let closed: Vec<_> = private.iter().cloned().chain(project).chain(credentials).collect();

        let mut found = toolchains::find(passed_on, &homes);
        found.extend(cargo.iter().filter(|cargo| !cargo.has_credential).map(|cargo| real(&cargo.file)));
        found.retain(|path| !homes.iter().any(|home| home.starts_with(path)));
        found.extend(system::readable());
        found.retain(|path| !within(path, &closed));

        let named = |paths: &[PathBuf]| -> Vec<PathBuf> {
            let expanded = paths.iter().filter_map(|path| match path.strip_prefix("~") {
                Ok(rest) => Some(user_home.as_ref()?.join(rest)),
                Err(_) => Some(path.clone()),
            });
            expanded.map(|path| real(&path)).filter(|path| !within(path, &private)).collect()
        };
        let (named_read, named_write) = (named(&settings.team.read), named(&settings.team.write));

        let mut read = all_but(found, &[closed, homes.clone()].concat());
        read.extend(all_but(named_read, &private).into_iter().chain([real(ost).into()]));
        let mut write = all_but(named_write, &private);
        write.extend(system::DEVICES.iter().map(OsString::from));
        let level = kernel::level().min(settings.landlock_abi.unwrap_or(i32::MAX));
        let on_path = passed_on.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
        let barred = on_path.filter(|dir| settings.team.users && dir.is_dir() && barrier(dir).is_some()).collect();
        Self { common: Rules { read, write, level }, private, homes, cargo, barred }
    }

    /// What this machine cannot give, or an error if that includes the rules for files.
    pub(crate) fn gaps(&self) -> PortResult<Vec<SandboxGap>> {
        self.require_file_rules()?;
        let cargo = self.cargo.iter().filter(|cargo| cargo.has_credential);
        let cargo = cargo.map(|cargo| SandboxGap::CargoSettings(cargo.file.clone()));
        let barred = self.barred.iter().cloned().map(SandboxGap::Barred);
        Ok(kernel::gaps(self.common.level).into_iter().chain(cargo).chain(barred).collect())
    }

    pub(crate) fn require_file_rules(&self) -> PortResult<()> {
        if self.common.level > 0 {
            return Ok(());
        }
        Err(PortError::NotSetUp(format!(
            "Agents' commands cannot be sandboxed here: {} To let them read and change all that this user can, put \
             `sandbox: off` in the team file.",
            kernel::UNAVAILABLE
        )))
    }

    /// Takes off the `PATH` what is relative or closed, where a program would be found and then fail to start.
    pub(crate) fn adjust(&self, env: &mut Env) {
        if let Some(path) = env.get_mut(OsStr::new("PATH")) {
            let usable = |dir: &PathBuf| dir.is_absolute() && dir.canonicalize().map_or(true, |dir| self.opens(&dir));
            *path = std::env::join_paths(
                std::env::split_paths(path).filter(usable).filter(|dir| !self.barred.contains(dir)),
            )
            .unwrap_or_default();
        }
        if rustix::process::geteuid().is_root() {
            // As root, tar would try to give files away, which takes a capability.
            env.insert("TAR_OPTIONS".into(), "--no-same-owner".into());
        }
    }

    /// The rules for a program of a group. Makes the directories for tools in the group's home.
    pub(crate) fn rules(&self, confinement: &Confinement, program: &Path) -> Rules {
        let mut rules = self.rules_for_thread(confinement);
        rules.read.extend_from_slice(&self.common.read);
        rules.write.extend_from_slice(&self.common.write);
        if program.is_absolute() && !self.opens(&real(program)) {
            rules.read.extend(all_but(toolchains::installation(program, &self.homes), &self.private));
        }
        if let Some(home) = &confinement.home {
            for dir in TOOL_DIRS.iter().map(|name| home.join(name)) {
                let _ = std::fs::create_dir(&dir);
                rules.write.push(dir.into());
            }
            self.cargo.iter().for_each(|cargo| cargo.link_into(home));
        }
        rules
    }

    fn opens(&self, path: &Path) -> bool {
        self.common.read.iter().chain(&self.common.write).any(|open| path.starts_with(open))
    }

    /// Our own code needs no toolchain.
    pub(crate) fn rules_for_thread(&self, Confinement { home, read, write, .. }: &Confinement) -> Rules {
        Rules {
            read: home.iter().chain(read).map(Into::into).collect(),
            write: write.iter().map(Into::into).chain(["/dev/null".into()]).collect(),
            level: self.common.level,
        }
    }
}
