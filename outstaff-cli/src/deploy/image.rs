//! The Dockerfile, whose two targets are the office's image and the agents'. The project's root is its context.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::team::Integration;
use serde_json::json;

use super::{Written, fill};
use crate::apart::agent::BAKED_PROJECT;
use crate::project::Project;

const INSTALL_RUNTIMES: &str = "RUN apt-get update \\
    && apt-get install --yes --no-install-recommends nodejs npm \\
    && npm install --global {{packages}} \\
    && rm -rf /var/lib/apt/lists/* /root/.npm
";

/// The npm package with a runtime's program. Another agent than OpenCode is the team's to install.
fn package(runtime: &Integration) -> Option<&'static str> {
    match runtime.adapter.as_str() {
        "claude" => Some("@anthropic-ai/claude-code"),
        "codex" => Some("@openai/codex"),
        "acp" if !runtime.options.contains_key("asks_permission") => Some("opencode-ai"),
        _ => None,
    }
}

pub(super) fn files(project: &Project) -> Result<Vec<Written>, Failure> {
    let (team, source) = (&project.team, &project.source);
    let usual = team.people.iter().filter_map(|it| team.integration(PortKind::Runtime, Some(it)));
    let fallbacks = team.people.iter().filter_map(|it| it.fallback.as_ref()?.runtime.as_ref());
    let runtimes: Vec<_> = usual.chain(fallbacks).collect();
    let packages = Vec::from_iter(BTreeSet::from_iter(runtimes.iter().copied().filter_map(package))).join(" ");
    let install = if packages.is_empty() { String::new() } else { fill(INSTALL_RUNTIMES, &[("packages", &packages)]) };
    let scripts =
        runtimes.iter().filter_map(|runtime| Some(source.folder().join(runtime.options.get("file")?.as_str()?)));
    let catalog = source.check()?.catalog_folder.filter(|folder| folder.is_dir());
    let team_file = within(project, &source.path)?;
    let baked = scripts.chain(catalog).map(|path| within(project, &path)).chain([Ok(team_file.clone())]);
    let baked: BTreeSet<_> = baked.collect::<Result<_, _>>()?;
    let hosted = team.repos.iter().filter(|_| team.is_built_in(PortKind::Vcs));
    let repos: Vec<_> = hosted.map(|repo| within(project, Path::new(&repo.url))).collect::<Result<_, _>>()?;

    let copy =
        |path: &String| format!("COPY --chown=10001:10001 {}\n", json!([path, format!("{BAKED_PROJECT}/{path}")]));
    // A clone leaves the repository's settings behind, and with them any credential.
    let clone = |path: &String| {
        let (from, to) = (format!("file:///project/{path}"), format!("/repos/{path}"));
        format!("RUN --mount=target=/project {}\n", json!(["git", "clone", "--bare", from, format!("{to}/.git")]))
    };
    let dockerfile = fill(
        include_str!("templates/Dockerfile"),
        &[
            ("project", BAKED_PROJECT),
            ("team_file", &format!("{BAKED_PROJECT}/{team_file}")),
            ("baked", &baked.iter().map(copy).collect::<String>()),
            ("clones", &repos.iter().map(clone).collect::<String>()),
            ("runtimes", &install),
        ],
    );
    let repos = repos.iter().map(|path| format!("{path}/.git").trim_start_matches("./").to_owned());
    let sent: String = baked.into_iter().chain(repos).map(|path| format!("!{path}\n")).collect();
    Ok(vec![("Dockerfile".into(), dockerfile), ("Dockerfile.dockerignore".into(), format!("*\n{sent}"))])
}

/// A path from the project's root, which is all that a build can see.
fn within(project: &Project, path: &Path) -> Result<String, Failure> {
    let root = project.source.project_root();
    let mut plain = PathBuf::new();
    for part in root.join(path).components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    let inside = plain.strip_prefix(root).ok().and_then(Path::to_str).filter(|_| !path.starts_with("~"));
    let is_syntax = |c: char| c.is_control() || "$\"'\\*?[%".contains(c);
    match inside {
        Some("") => Ok(".".into()),
        Some(inside) if !inside.contains(is_syntax) => Ok(inside.into()),
        _ => {
            let message = format!(
                "An image cannot hold {}. Move it below {}, under a name with no quote, wildcard, `%` or `$`.",
                path.display(),
                root.display()
            );
            Err(Failure::new("deploy.path", message))
        }
    }
}
