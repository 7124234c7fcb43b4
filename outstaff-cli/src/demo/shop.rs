//! The throwaway project: a shop whose discounts are wrong.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Command;

use outstaff_core::failure::Failure;
use tempfile::TempDir;

use crate::args::DemoRuntime;
use crate::output::cannot;
use crate::project::{Project, TEAM_FILE, TeamSource};
use crate::remote::quoted;
use crate::state::{STATE_VARIABLE, StateDir};
use crate::{Outstaff, git, up};

const REMEDY: &str = "Set TMPDIR to a folder that you can write to.";

const SCRIPTED: &str = "{ adapter: script, file: script.yaml }";

/// It is deleted, with its state, when this is dropped.
pub(super) struct Shop {
    pub(super) project: Project,
    pub(super) state: StateDir,
    _folder: TempDir,
}

impl Shop {
    pub(super) fn set_up(runtime: DemoRuntime) -> Result<Self, Failure> {
        let team = include_str!("project/team.yaml");
        let team = if runtime == DemoRuntime::Claude { &team.replace(SCRIPTED, "{ adapter: claude }") } else { team };
        let files = [
            ("price.sh", include_str!("project/price.sh")),
            ("test.sh", include_str!("project/test.sh")),
            (".outstaff/script.yaml", include_str!("project/script.yaml")),
            (TEAM_FILE, team),
        ];
        let write = || {
            let folder = TempDir::with_prefix("ost-demo-")?;
            std::fs::create_dir_all(folder.path().join("shop/.outstaff"))?;
            files.iter().try_for_each(|(name, text)| std::fs::write(folder.path().join("shop").join(name), text))?;
            std::io::Result::Ok(folder)
        };
        let folder = write().map_err(cannot("make a throwaway project", REMEDY))?;
        let project = TeamSource::at(&Outstaff::new(), &folder.path().join("shop").join(TEAM_FILE))?.load()?;
        let shop = Self { project, state: StateDir::at(&folder.path().join("state"))?, _folder: folder };
        shop.git(&["init", "--quiet", "--initial-branch=main", "--template="])?;
        shop.git(&["add", "price.sh", "test.sh"])?;
        shop.git(&[
            "-c",
            "user.name=Ada",
            "-c",
            "user.email=ada@acme.example",
            "commit",
            "--quiet",
            "--message=Open the shop",
        ])?;
        for (key, value) in crate::remote::settings(&"shop".into(), &up::this_program()?, None, Some(&shop.state))? {
            shop.git(&["config", key, &value])?;
        }
        shop.write_own_ost()?;
        Ok(shop)
    }

    /// `./ost` reaches the demo's office. An exported variable would go on steering the user's own `ost` there.
    fn write_own_ost(&self) -> Result<(), Failure> {
        let (state, ost) = (quoted(self.state.path())?, quoted(&up::this_program()?)?);
        let script = format!("#!/bin/sh\n{STATE_VARIABLE}={state} exec {ost} \"$@\"\n");
        let file = File::options().write(true).create_new(true).mode(0o755).open(self.folder().join("ost"));
        file.and_then(|mut file| file.write_all(script.as_bytes())).map_err(cannot("make a throwaway project", REMEDY))
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.project.source.project_root().to_owned()
    }

    /// Runs git in the shop. Nothing in the user's settings or environment can point it anywhere else.
    pub(super) fn git(&self, args: &[&str]) -> Result<String, Failure> {
        let mut command = self.sealed("git");
        git::run(command.args(args).envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]))
    }

    /// Whether the shop's tests pass, and what they say.
    pub(super) fn test(&self) -> Result<(bool, String), Failure> {
        let output = self.sealed("sh").arg("test.sh").output().map_err(cannot("run sh", "Put it on the PATH."))?;
        Ok((output.status.success(), String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }

    fn sealed(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder()).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env(STATE_VARIABLE, self.state.path());
        command
    }
}
