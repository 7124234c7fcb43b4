//! `ost deploy`: the files that run a team in containers.

mod image;
mod manifests;
mod tokens;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::team::Team;
use serde_json::json;

use crate::args::Globals;
use crate::output::{Outcome, cannot};
use crate::project::{Project, TeamSource, shown};
use crate::remote::quoted;

/// The first line of each file, by which a later run knows that it may replace it.
const MARK: &str = "# Written by `ost deploy`, which replaces it each time. Keep your own changes in an overlay.\n";

#[derive(Args)]
pub(crate) struct DeployOptions {
    /// What will run the containers
    #[arg(value_enum)]
    platform: Platform,
    /// The folder to write to [default: deploy, in the project's root]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Platform {
    Compose,
    Kubernetes,
}

/// A file's path in the output folder, and its text.
type Written = (String, String);

pub(crate) fn run(globals: &Globals, options: DeployOptions) -> Result<Outcome, Failure> {
    let project = TeamSource::find(globals)?.load()?;
    let folder = options.output.unwrap_or_else(|| project.source.project_root().join("deploy"));
    let unwritable = |path: &Path| cannot(format!("write {}", shown(path)), "Choose another `--output`.");
    let mut files = image::files(&project)?;
    std::fs::create_dir_all(&folder).map_err(unwritable(&folder))?;
    let folder = folder.canonicalize().map_err(unwritable(&folder))?;
    files.extend(match options.platform {
        Platform::Compose => manifests::compose(&project, &folder),
        Platform::Kubernetes => manifests::kubernetes(&project.team)?,
    });
    let is_anothers = |path: &PathBuf| std::fs::read(path).is_ok_and(|text| !text.starts_with(MARK.as_bytes()));
    if let Some(path) = files.iter().map(|(name, _)| folder.join(name)).find(is_anothers) {
        let message = format!("`ost deploy` did not write {}. Move it, or choose another `--output`.", shown(&path));
        return Err(Failure::new("deploy.exists", message));
    }
    for (name, text) in &files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&folder))
            .and_then(|()| std::fs::write(&path, format!("{MARK}{text}")))
            .map_err(unwritable(&path))?;
    }
    let secrets = folder.join("secrets");
    tokens::provide(&project.team, &secrets).map_err(unwritable(&secrets))?;

    let names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
    let text = format!(
        "Wrote {} in {}.\nEach container has a folder in {}, with its tokens. Add its other secrets there, a file \
         each, such as an agent's ANTHROPIC_API_KEY.\n\nThen, with OUTSTAFF_SOURCE set to the absolute path of \
         Outstaff's source:\n{}",
        names.join(", "),
        shown(&folder),
        shown(&secrets),
        next_steps(options.platform, &project, &folder)?
    );
    Ok(Outcome::of(text, json!({ "folder": folder, "files": names, "secrets": secrets })))
}

fn next_steps(platform: Platform, project: &Project, folder: &Path) -> Result<String, Failure> {
    let (team, root) = (project_name(&project.team), quoted(project.source.project_root())?);
    let steps = match platform {
        Platform::Compose => "docker compose up --build --detach".to_owned(),
        Platform::Kubernetes => format!(
            "for half in office agent; do docker build --build-context outstaff=\"$OUTSTAFF_SOURCE\" --target $half \
             --tag {team}-$half --file Dockerfile {root}; done\n  \
             # Push both where the cluster can pull them, and name them there in an overlay's `images`.\n  \
             kubectl apply --kustomize kubernetes\n  \
             for name in $(ls secrets); do kubectl --namespace {team} create secret generic $name \
             --from-file secrets/$name --dry-run=client --output yaml | kubectl apply --server-side --filename -; done"
        ),
    };
    Ok(format!("  cd {}\n  {steps}", quoted(folder)?))
}

/// What an agent's container, volume and secrets are called.
fn workload(person: &Handle) -> String {
    format!("agent-{person}").replace('_', "-")
}

/// What the team's namespace or Compose project is called, and what its images' names start with.
fn project_name(team: &Team) -> String {
    format!("outstaff-{}", team.team.name).replace('_', "-")
}

/// A template with each `{{name}}` replaced. A value is never searched for names itself.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut pieces = template.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").expect("the templates close their braces");
        let (_, value) = values.iter().find(|(known, _)| *known == name).expect("the templates' names have values");
        text.extend([*value, rest]);
    }
    text
}
