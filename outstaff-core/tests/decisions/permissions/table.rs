//! The table of shell lines and its team, which the benchmark shares.

use std::path::{Path, PathBuf};

use outstaff_core::permissions::{PermissionPolicy, Places, Profile, ToolCall};
use outstaff_core::team::{Team, TeamFile};

pub(crate) const TEAM: &str = include_str!("../../../../fixtures/permissions/team.yaml");
const LINES: &str = include_str!("../../../../fixtures/permissions/lines.txt");

pub(crate) fn in_home(path: &str) -> PathBuf {
    Path::new("/home/ada/Ada's side projects/.state/agent").join(path)
}

pub(crate) fn places() -> Places {
    Places {
        home: in_home(""),
        temp_dir: "/tmp/round-1".into(),
        secrets_dir: Some("/run/secrets".into()),
        default_branches: [("shop".into(), "main".into())].into(),
    }
}

pub(crate) fn policy_of(team: &str, handle: &str, chatting: bool, places: Places) -> PermissionPolicy {
    let team = Team::from(serde_yaml::from_str::<TeamFile>(team).expect("a valid team file"));
    let person = team.person(&handle.into()).expect("someone on the team");
    PermissionPolicy::new(&team, person, if chatting { Profile::Chat } else { team.profile(person) }, places)
}

/// Lines that get one verdict.
pub(crate) struct Group {
    /// `allow`, or a rule.
    pub(crate) verdict: &'static str,
    pub(crate) policy: PermissionPolicy,
    pub(crate) lines: Vec<String>,
    cwd: PathBuf,
}

impl Group {
    pub(crate) fn call(&self, line: &str) -> ToolCall {
        ToolCall::Shell { line: line.to_owned(), cwd: self.cwd.clone() }
    }
}

pub(crate) fn groups() -> Vec<Group> {
    let group = |text: &'static str| {
        let mut rows = text.lines();
        let heading: Vec<_> = rows.next().expect("a heading").split(' ').collect();
        let after = |word| heading.windows(2).find(|pair| pair[0] == word).map(|pair| pair[1]);
        let mut lines: Vec<String> = Vec::new();
        for row in rows.filter(|row| !row.is_empty() && !row.starts_with('#')) {
            match (row.strip_prefix('|'), lines.last_mut()) {
                (Some(more), Some(line)) => line.extend(["\n", more]),
                _ => lines.push(row.to_owned()),
            }
        }
        Group {
            verdict: heading[0],
            policy: policy_of(TEAM, after("as").unwrap_or("sam"), heading.contains(&"chatting"), places()),
            cwd: in_home(after("in").unwrap_or("worktrees/shop/w1")),
            lines,
        }
    };
    LINES.split("\n== ").skip(1).map(group).collect()
}
