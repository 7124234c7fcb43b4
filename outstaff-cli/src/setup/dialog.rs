//! Questions on standard error, and their answers from standard input.

use std::io::{self, Write};

use outstaff_core::failure::Failure;
use outstaff_core::text::{as_typed, printable};
use outstaff_ports::{Need, Secret};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use crate::output::{cannot, indented};

pub(super) struct Dialog {
    /// Otherwise it says nothing, and every question is passed over.
    is_on: bool,
}

impl Dialog {
    pub(super) fn new(is_on: bool) -> Self {
        Self { is_on }
    }

    pub(super) fn say(&self, text: &str) {
        if self.is_on {
            writeln!(io::stderr(), "{}", printable(text)).ok();
        }
    }

    pub(super) fn agrees(&self, question: &str) -> Result<bool, Failure> {
        Ok(self.ask(&format!("{question} [Y/n] "))?.is_some_and(|answer| !answer.starts_with(['n', 'N'])))
    }

    /// A terminal does not show what is typed.
    pub(super) fn secret(&self, need: &Need) -> Result<Option<Secret>, Failure> {
        let usual = tcgetattr(io::stdin()).ok().filter(|_| self.is_on);
        let set = |modes: &_| tcsetattr(io::stdin(), OptionalActions::Now, modes);
        if let Some(mut hidden) = usual.clone() {
            hidden.local_modes.remove(LocalModes::ECHO);
            set(&hidden).map_err(cannot("hide what is typed", "Use another terminal."))?;
        }
        let answer = self.ask(&format!("\n{}\n{}Paste it, or press Enter to skip: ", need.secret, indented(&need.how)));
        usual.as_ref().map(set);
        self.say("");
        Ok(answer?.filter(|answer| !answer.is_empty()).map(Into::into))
    }

    /// `None` once the input has ended.
    fn ask(&self, question: &str) -> Result<Option<String>, Failure> {
        if !self.is_on {
            return Ok(None);
        }
        write!(io::stderr(), "{}", printable(question)).ok();
        let line = io::stdin().lines().next().transpose().map_err(cannot("read the answer", "Try again."))?;
        Ok(line.map(|line| as_typed(&line).trim().to_owned()))
    }
}
