//! A project for the example's team to work on. A real host has its own.

use std::error::Error;
use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// A repository with one commit and a team file, which is deleted when this is dropped.
pub(crate) fn throwaway() -> Result<TempDir, Box<dyn Error>> {
    let project = tempfile::tempdir()?;
    fs::write(project.path().join("team.yaml"), include_str!("team.yaml"))?;
    fs::write(project.path().join("script.yaml"), include_str!("script.yaml"))?;
    let commit = ["-c", "user.name=Ada", "-c", "user.email=ada@acme.example", "commit", "-qm", "Open", "--allow-empty"];
    for args in [&["init", "-q", "--initial-branch=main"][..], &commit] {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        if !git.current_dir(&project).args(args).status()?.success() {
            return Err("git could not make the project".into());
        }
    }
    Ok(project)
}
