//! A folder of secrets for each container, begun with the tokens that Outstaff makes itself.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use outstaff_core::team::Team;
use outstaff_ports::random_token;

use crate::apart::{AGENT_TOKEN, API_TOKEN, token_name};

/// A token that is there is kept. The top folder keeps this machine's other users out, so that what is below it can be
/// open to a container's user.
pub(super) fn provide(team: &Team, secrets: &Path) -> io::Result<()> {
    fs::create_dir_all(secrets)?;
    fs::set_permissions(secrets, Permissions::from_mode(0o700))?;
    fs::write(secrets.join(".gitignore"), "*\n")?;
    let office = secrets.join("office");
    share(&[(&office, API_TOKEN)])?;
    for person in &team.people {
        let own = secrets.join(super::workload(&person.handle));
        share(&[(&office, &token_name(&person.handle)), (&own, AGENT_TOKEN)])?;
    }
    Ok(())
}

/// Writes one token to each of these files that is missing.
fn share(files: &[(&Path, &str)]) -> io::Result<()> {
    let kept = files.iter().find_map(|(folder, name)| fs::read_to_string(folder.join(name)).ok());
    let token = kept.unwrap_or_else(|| random_token().expose().to_owned());
    for (folder, name) in files.iter().filter(|(folder, name)| !folder.join(name).exists()) {
        fs::create_dir_all(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(0o755))?;
        fs::write(folder.join(name), &token)?;
        fs::set_permissions(folder.join(name), Permissions::from_mode(0o644))?;
    }
    Ok(())
}
