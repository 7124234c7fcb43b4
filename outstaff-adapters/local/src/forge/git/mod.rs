//! Git: the real program for transport and checkouts, and libgit2 for everything else.

mod diff;
mod files;
mod graph;
mod merging;
mod program;

pub(super) use graph::{Graph, INCOMING, branch_of, branch_ref};
pub(super) use merging::{Author, MergeRequest};
pub(super) use program::{Program, output};
