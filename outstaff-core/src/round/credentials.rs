//! Which repository git wants a credential for.

/// Whether a request in git's credential protocol is for the repository at `clone_url`, and for no other.
pub fn asks_for(request: &str, clone_url: &str) -> bool {
    let field = |name: &str| request.lines().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
    let plain = |url: &str| url.trim_end_matches('/').trim_end_matches(".git").to_lowercase();
    match (field("protocol"), field("host"), field("path")) {
        (Some(protocol), Some(host), Some(path)) if !host.contains('/') => {
            // Git LFS asks for a place below the repository.
            let path = path.split_once("/info/lfs").map_or(path, |(repository, _)| repository);
            plain(&format!("{protocol}://{host}/{path}")) == plain(clone_url)
        }
        _ => false,
    }
}
