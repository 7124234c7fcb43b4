//! A clone's configuration and its pre-push hook.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use git2::{Config, ConfigLevel, Repository};
use outstaff_core::repository::Access;
use outstaff_ports::Origin;

use crate::Result;

/// Gives a clone of one of the team's repositories its settings and its hook.
pub(crate) fn apply(repo: &Repository, origin: &Origin) -> Result<()> {
    configure(repo, origin)?;
    install_hook(repo, origin)
}

/// Makes the clone's settings what `origin` calls for, writing only those that differ.
pub(crate) fn configure(repo: &Repository, origin: &Origin) -> Result<()> {
    let mut config = repo.config()?.open_level(ConfigLevel::Local)?;
    let found = config.snapshot()?;
    let wanted = [
        ("remote.origin.url", origin.repository.clone_url.as_str()),
        ("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"),
        ("user.name", &origin.credentials.author_name),
        ("user.email", &origin.credentials.author_email),
        // A token is for one repository, so the helper must be told which.
        ("credential.useHttpPath", "true"),
        ("push.autoSetupRemote", "true"),
        // A round's processes are ended with it, so git cannot tidy up in the background.
        ("gc.autoDetach", "false"),
        // In process, git sees the settings of whoever runs the agent, while a round's git does not.
        ("core.autocrlf", "false"),
        ("core.excludesFile", "/dev/null"),
        ("core.attributesFile", "/dev/null"),
    ];
    for (name, value) in wanted {
        if !values(&found, name)?.iter().any(|found| found == value) {
            config.set_str(name, value)?;
        }
    }

    // The empty entry resets the list, so that no keychain is asked or offered the token. A round has `ost`
    // first on its path.
    let helpers = ["", "!ost git-credential"];
    let listed = values(&found, "credential.helper")?;
    if listed != helpers {
        if !listed.is_empty() {
            config.remove_multivar("credential.helper", ".*")?;
        }
        for helper in helpers {
            config.set_multivar("credential.helper", "^matches no entry, so this adds one$", helper)?;
        }
    }
    Ok(())
}

fn values(config: &Config, name: &str) -> Result<Vec<String>> {
    let mut values = Vec::new();
    config.multivar(name, None)?.for_each(|entry| {
        values.extend(entry.has_value().then(|| String::from_utf8_lossy(entry.value_bytes()).into_owned()));
    })?;
    Ok(values)
}

fn install_hook(repo: &Repository, origin: &Origin) -> Result<()> {
    let hook = match origin.access {
        Access::Read => {
            "#!/bin/sh\necho 'You may only read this repository. Nothing was pushed.' >&2\nexit 1\n".to_owned()
        }
        Access::Write => format!(
            r#"#!/bin/sh
default={}
while read -r _ _ pushed _; do
    if [ "$pushed" = "refs/heads/$default" ]; then
        echo "Agents never push to $default. Push a branch of your own, and open a pull request." >&2
        exit 1
    fi
done
"#,
            shlex::try_quote(origin.repository.default_branch.as_str())?
        ),
    };
    let path = repo.path().join("hooks/pre-push");
    if fs::read(&path).ok().as_deref() != Some(hook.as_bytes()) {
        let draft = path.with_extension("new");
        fs::create_dir_all(repo.path().join("hooks"))?;
        fs::write(&draft, hook)?;
        fs::set_permissions(&draft, Permissions::from_mode(0o755))?;
        fs::rename(draft, path)?;
    }
    Ok(())
}
