//! A push to a vault. Only its agent has a token for it, and nothing follows from it for any pull request.

use outstaff_core::ids::Branch;
use outstaff_core::vault::PROTECTED;

use super::{RefUpdate, Turn, Verdict};
use crate::fault::Outcome;
use crate::forge::git::{Graph, branch_ref};

impl Turn {
    pub(super) async fn push_to_vault(
        &mut self,
        updates: Vec<RefUpdate>,
        received: Vec<Verdict>,
    ) -> Outcome<Vec<Verdict>> {
        let branch = self.repo.default_branch.clone();
        let pushed = self.repo.with_graph(move |graph| match (&updates[..], &received[..]) {
            ([_], [Err(_)]) => Ok(received),
            ([update], _) if update.name == branch_ref(&branch) => Ok(vec![advance(graph, &branch, update)?]),
            _ => Ok(vec![Err(format!("a vault has only the branch {branch}; push that alone")); updates.len()]),
        });
        let verdicts = pushed.await;
        self.keep_tidy();
        verdicts
    }
}

fn advance(graph: &Graph, branch: &Branch, update: &RefUpdate) -> Outcome<Verdict> {
    let (old, new) = match (&update.old, &update.new) {
        (Some(old), Some(new)) if graph.contains(new, old)? => (old, new),
        _ => return Ok(Err(format!("{branch} is protected: its history cannot be deleted or rewritten"))),
    };
    for name in PROTECTED {
        if !graph.is_untouched(name, old, new)? {
            return Ok(Err(format!("{name} is protected: only the office changes it, from the team file")));
        }
    }
    let moved = graph.advance(branch, Some(old), new)?;
    Ok(if moved { Ok(()) } else { Err("someone else has just changed it; fetch, and push again".into()) })
}
