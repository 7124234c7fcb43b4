//! What may be pushed. It is judged once the commits have arrived and before any ref moves, so a rule can read them.

use outstaff_core::ids::Branch;

use super::{RefUpdate, Verdict};
use crate::fault::Outcome;
use crate::forge::git::{Graph, branch_of};
use crate::limits::REF_NAME_BYTES;

pub(super) struct Rules {
    pub(super) default_branch: Branch,
    /// Whether a human is pushing.
    pub(super) human: bool,
}

impl Rules {
    pub(super) fn judge(&self, graph: &Graph, update: &RefUpdate) -> Outcome<Verdict> {
        let RefUpdate { name, old, new } = update;
        let branch = branch_of(name);
        let Some(short) = branch.as_ref().map(Branch::as_str).or_else(|| name.strip_prefix("refs/tags/")) else {
            return refuse("only branches and tags can be pushed");
        };
        let is_default = branch.as_ref() == Some(&self.default_branch);
        if name.len() > REF_NAME_BYTES {
            return refuse(format!("a ref's full name may have {REF_NAME_BYTES} bytes; choose a shorter one"));
        }
        if !Graph::is_ref_name(name) || short.starts_with('-') {
            return refuse("the name is one that git would misread; choose another");
        }
        if !is_default && self.could_pass_for_another(short) {
            return refuse("the name could be taken for the default branch or another ref; choose another");
        }
        if is_default && let Err(why) = self.judge_default_branch(graph, update)? {
            return Ok(Err(why));
        }
        if graph.target(name)? != *old {
            return refuse("someone else has just changed it; fetch, and push again");
        }
        if branch.is_none() && old.is_some() && !self.human {
            return refuse("only a human can move or delete a tag");
        }
        let Some(new) = new else { return Ok(Ok(())) };
        if branch.is_some() && !graph.is_commit(new)? {
            return refuse("a branch must point at a commit");
        }
        if old.is_none()
            && let Some(other) = graph.ref_in_the_way(name)?
        {
            return refuse(format!("git cannot keep both this and {other}; choose another name"));
        }
        Ok(Ok(()))
    }

    fn judge_default_branch(&self, graph: &Graph, update: &RefUpdate) -> Outcome<Verdict> {
        let name = &self.default_branch;
        match (&update.old, &update.new) {
            _ if !self.human => refuse(format!("{name} is protected: push a branch, and open a pull request")),
            (_, None) => refuse(format!("{name} is protected: it cannot be deleted")),
            (Some(old), Some(new)) if !graph.contains(new, old)? => {
                refuse(format!("{name} is protected: its history cannot be rewritten; pull, and push again"))
            }
            _ => Ok(Ok(())),
        }
    }

    /// Git prefers a tag `main` to the branch, and some file systems take `MAIN` for it.
    fn could_pass_for_another(&self, short: &str) -> bool {
        let folded = short.to_lowercase();
        folded == self.default_branch.as_str().to_lowercase()
            || folded == "head"
            || ["refs/", "heads/"].iter().any(|prefix| folded.starts_with(prefix))
    }
}

fn refuse(why: impl Into<String>) -> Outcome<Verdict> {
    Ok(Err(why.into()))
}
