//! Judges a shell line command by command.
//!
//! `quoting` lifts quotations and expansions out of the line, `grammar` parses what is left, and `walk` visits every
//! command, with the values that `words` gives its arguments.

mod grammar;
mod quoting;
mod walk;
mod words;

use crate::limits::{SHELL_DEPTH, SHELL_LINE_BYTES};
use std::rc::Rc;

pub(super) use words::is_credential;

use super::PermissionPolicy;
use super::files::Change;
use super::paths::{UNKNOWN, resolve};
use super::rules::{self, Judged};

/// What one judgement may cost, counted in bytes handled. Expansions and `eval` can multiply a line's length.
const BUDGET: usize = 16 * SHELL_LINE_BYTES;

/// What parsing a byte of code costs, compared with copying one.
const PARSE_COST: usize = 64;

/// No directory has a longer path.
const MAX_PATH: usize = 4096;

/// What is known of a stream's text.
pub(super) type Stream = Option<Rc<str>>;

pub(super) fn judge(policy: &PermissionPolicy, line: &str, cwd: String) -> Judged {
    if line.len() > SHELL_LINE_BYTES {
        return rules::TOO_COMPLEX.deny(line);
    }
    let unknown = Rc::from(UNKNOWN);
    Shell { policy, line, cwd: cwd.into(), last_cwd: unknown, stdin: None, depth: 0, budget: BUDGET }.eval(line)
}

/// The state of the shell that would run the line, as far as it can be known.
pub(super) struct Shell<'a> {
    pub(super) policy: &'a PermissionPolicy,
    line: &'a str,
    pub(super) cwd: Rc<str>,
    pub(super) last_cwd: Rc<str>,
    pub(super) stdin: Stream,
    depth: usize,
    budget: usize,
}

impl Shell<'_> {
    /// Judges shell code as run by this shell.
    pub(super) fn eval(&mut self, code: &str) -> Judged {
        self.spend(code.len())?;
        self.script(&quoting::lift(code)?)
    }

    /// Judges what runs one level further in.
    pub(super) fn nested<T>(&mut self, judge: impl FnOnce(&mut Self) -> Judged<T>) -> Judged<T> {
        if self.depth == SHELL_DEPTH {
            return rules::TOO_COMPLEX.deny(self.line);
        }
        self.depth += 1;
        let judged = judge(self);
        self.depth -= 1;
        judged
    }

    /// Judges what runs in another process, whose `cd` does not reach this one.
    pub(super) fn child<T>(&mut self, judge: impl FnOnce(&mut Self) -> Judged<T>) -> Judged<T> {
        let before = (self.cwd.clone(), self.last_cwd.clone());
        let judged = judge(self);
        (self.cwd, self.last_cwd) = before;
        judged
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Judged {
        let Some(left) = self.budget.checked_sub(bytes) else { return rules::TOO_COMPLEX.deny(self.line) };
        self.budget = left;
        Ok(())
    }

    /// The path that an argument names.
    pub(super) fn path(&mut self, arg: &str) -> Judged<String> {
        self.spend(self.cwd.len() + arg.len())?;
        Ok(resolve(&self.cwd, arg))
    }

    pub(super) fn enter(&mut self, dir: &str) -> Judged {
        let dir = self.path(dir)?;
        self.policy.judge_secrets_directory(&dir)?;
        let dir = if dir.len() > MAX_PATH { UNKNOWN } else { &dir };
        self.last_cwd = std::mem::replace(&mut self.cwd, dir.into());
        Ok(())
    }

    pub(super) fn read(&mut self, file: &str) -> Judged {
        self.policy.judge_read(&self.path(file)?)
    }

    pub(super) fn change(&mut self, file: &str, change: Change) -> Judged {
        self.policy.judge_change(&self.path(file)?, change)
    }
}
