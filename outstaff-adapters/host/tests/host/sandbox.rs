//! The sandbox on machines of awkward shapes. Every file in them is made up.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use outstaff_core::sandbox::Confinement;
use outstaff_fixtures::processes::keeper;
use outstaff_host::{HostLauncher, SandboxGap, SandboxSettings};
use outstaff_ports::{Launch, Launcher};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;

struct Machine {
    root: PathBuf,
    settings: SandboxSettings,
    path: Vec<&'static str>,
    _dir: TempDir,
}

impl Machine {
    fn with(files: &[&str]) -> Self {
        let dir = TempDir::with_prefix("Ada's side projects ").unwrap();
        let root = dir.path().canonicalize().unwrap();
        let machine = Self { root, settings: SandboxSettings::default(), path: Vec::new(), _dir: dir };
        files.iter().chain(&["agent/work/file"]).for_each(|file| machine.write(file, "made up"));
        machine
    }

    fn write(&self, name: &str, text: &str) {
        let file = self.root.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn launcher(&self) -> HostLauncher {
        let dirs =
            self.path.iter().map(|dir| self.root.join(dir)).chain([".", "~", "/usr/bin", "/bin"].map(Into::into));
        let env = [("PATH", std::env::join_paths(dirs).unwrap()), ("HOME", self.root.join("ada").into())];
        HostLauncher::with_sandbox(keeper(), env, &self.settings)
    }

    /// What a line prints, run in the machine's root by a group that may write `agent/work` and `agent/other`.
    async fn sh(&self, line: &str) -> String {
        let (launcher, home) = (self.launcher(), self.root.join("agent"));
        let write = vec![home.join("work"), home.join("other")];
        let confinement = Confinement { home: Some(home), write, ..Confinement::default() };
        let group = launcher.group(self.root.join("group"), confinement).await.unwrap();
        let (args, cwd, env) = (vec!["-c".into(), line.into()], self.root.clone(), launcher.base_env());
        let mut process =
            group.launch(Launch { program: "sh".into(), args, cwd, env, merge_output: false }).await.unwrap();
        let mut printed = String::new();
        process.stdout.read_to_string(&mut printed).await.unwrap();
        group.end().await;
        printed.trim_end().to_owned()
    }

    async fn assert_reads(&self, open: &[&str], closed: &[&str]) {
        let line =
            format!("for file in {} {}; do cat $file >/dev/null && echo $file; done", open.join(" "), closed.join(" "));
        assert_eq!(self.sh(&line).await, open.join("\n"));
    }
}

#[tokio::test]
async fn toolchains_are_open_and_what_lies_around_or_inside_them_is_not() {
    let open = [
        "ada/.rustup/settings.toml",
        "ada/.cargo/bin/cargo",
        "ada/.local/lib/python/site.py",
        "ada/.local/share/pipx/tool/lib/tool.py",
        "ada/sdk/bin/sdk",
        "ada/sdk/lib/library",
    ];
    let closed = [
        "ada/diary",
        "ada/lib/diary",
        "ada/.npmrc",
        "ada/.cargo/credentials.toml",
        "ada/.local/share/keyrings/login",
        "ada/sdk/lib/state/office.db",
        "ada/sdk/secrets/TOKEN",
        "ada/shop/bin/rails",
        "ada/shop/lib/shop.rb",
    ];
    let mut machine = Machine::with(&[&open[..], &closed].concat());
    machine.write("ada/.local/share/pipx/tool/bin/tool", "");
    for (target, link) in [("../share/pipx/tool/bin/tool", "ada/.local/bin/tool"), ("..", "ada/bin/home")] {
        fs::create_dir_all(machine.root.join(link).parent().unwrap()).unwrap();
        symlink(target, machine.root.join(link)).unwrap();
    }
    machine.path = vec!["", "ada", "ada/bin", "ada/.cargo/bin", "ada/.local/bin", "ada/sdk/bin", "ada/shop/bin"];
    machine.settings.private = ["ada/sdk/lib/state", "ada/sdk/secrets"].map(|dir| machine.root.join(dir)).into();
    machine.settings.project = Some(machine.root.join("ada/shop"));

    machine.assert_reads(&open, &closed).await;
    let path = machine.sh("echo $PATH").await.replace(machine.root.to_str().unwrap(), "");
    assert_eq!(path, "/ada/bin:/ada/.cargo/bin:/ada/.local/bin:/ada/sdk/bin:/usr/bin:/bin");
    assert_eq!(machine.sh("echo > ada/sdk/bin/sdk || echo refused").await, "refused");
}

#[tokio::test]
async fn the_team_file_opens_more_but_never_the_state() {
    let (open, closed) = (["ada/diary", "ada/shop/.env"], ["ada/.local/state/office.db", "elsewhere"]);
    let mut machine = Machine::with(&[&open[..], &closed, &["ada/exports/old"]].concat());
    machine.settings.team.read = vec!["~".into(), "~/.local/state".into()];
    machine.settings.team.write = vec!["~/exports".into()];
    machine.settings.private = vec![machine.root.join("ada/.local/state")];
    machine.settings.project = Some(machine.root.join("ada/shop"));

    machine.assert_reads(&open, &closed).await;
    assert_eq!(
        machine.sh("echo > ada/exports/new && echo wrote; echo > ada/diary || echo refused").await,
        "wrote\nrefused"
    );
}

#[tokio::test]
async fn a_link_in_place_of_an_open_directory_opens_nothing() {
    let machine = Machine::with(&["ada/diary"]);
    for name in ["agent/other", "agent/.cache"] {
        symlink("../ada", machine.root.join(name)).unwrap();
    }
    machine.assert_reads(&["agent/work/file"], &["agent/other/diary", "agent/.cache/diary"]).await;
}

#[tokio::test]
async fn registry_settings_are_passed_on_without_their_credentials() {
    let machine = Machine::with(&[]);
    machine.write("ada/.npmrc", "registry=https://npm.invalid/\n//npm.invalid/:_authToken=made-up\n");
    machine.write(
        "ada/.config/pip/pip.conf",
        "[global]\nindex-url = https://pip.invalid\nextra-index-url = https://ada:made-up@pip.invalid",
    );
    machine.write("ada/.cargo/config.toml", "[source.mirror]\nregistry = 'sparse+https://cargo.invalid/'");
    let line = "env; cat agent/.cargo/config.toml";

    let seen = machine.sh(line).await;
    for setting in ["NPM_CONFIG_REGISTRY=https://npm.invalid/", "PIP_INDEX_URL=https://pip.invalid", "cargo.invalid"] {
        assert!(seen.contains(setting) && !seen.contains("made-up"), "{seen}");
    }

    machine.write("ada/.cargo/config.toml", "[registry]\ntoken = 'made-up'");
    assert!(!machine.sh(line).await.contains("made-up"));
    let withheld = SandboxGap::CargoSettings(machine.root.join("ada/.cargo/config.toml"));
    assert!(machine.launcher().sandbox_gaps().unwrap().contains(&withheld));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_older_kernel_still_confines_files_and_protects_the_keeper_and_says_what_it_lacks() {
    for abi in [2, 4] {
        let mut machine = Machine::with(&["ada/diary"]);
        machine.settings.landlock_abi = Some(abi);

        assert_eq!(machine.launcher().sandbox_gaps().unwrap(), [SandboxGap::Signals, SandboxGap::Sockets]);
        machine.assert_reads(&["agent/work/file"], &["ada/diary"]).await;
        let line = format!("for pid in $PPID {} $$; do kill -0 $pid && echo yes || echo no; done", std::process::id());
        assert_eq!(machine.sh(&line).await, "no\nno\nyes");
    }
}

#[tokio::test]
async fn with_no_rules_for_files_nothing_starts_unless_the_sandbox_is_off() {
    let mut machine = Machine::with(&["ada/diary"]);
    machine.settings.landlock_abi = Some(0);
    let launcher = machine.launcher();
    assert!(launcher.sandbox_gaps().unwrap_err().to_string().contains("`sandbox: off`"));
    assert!(launcher.group(machine.root.join("group"), Confinement::default()).await.is_err());

    machine.settings.team.off = true;
    assert_eq!(machine.launcher().sandbox_gaps().unwrap(), [SandboxGap::Off]);
    machine.assert_reads(&["ada/diary"], &[]).await;
}
