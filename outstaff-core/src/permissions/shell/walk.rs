//! Visits every command of a parsed script, following `cd` and what is piped or redirected into each.

use brush_parser::ast::{
    AndOr, AndOrList, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect, Pipeline, RedirectList, SeparatorOperator,
    SimpleCommand,
};

use super::quoting::Script;
use super::{PARSE_COST, Shell, Stream, grammar};
use crate::permissions::files::Change;
use crate::permissions::paths::UNKNOWN;
use crate::permissions::programs;
use crate::permissions::rules::{self, Judged};

impl Shell<'_> {
    pub(super) fn script(&mut self, script: &Script) -> Judged {
        self.spend(script.code.len() * PARSE_COST)?;
        let program = grammar::parse(&script.code)?;
        self.nested(|shell| program.complete_commands.iter().try_for_each(|list| shell.list(script, list)))
    }

    fn list(&mut self, script: &Script, list: &CompoundList) -> Judged {
        list.0.iter().try_for_each(|item| match item.1 {
            SeparatorOperator::Async => self.child(|shell| shell.chain(script, &item.0)),
            SeparatorOperator::Sequence => self.chain(script, &item.0),
        })
    }

    /// Each `cd` is taken to succeed, but after `cd a || cd b` the directory is unknown.
    fn chain(&mut self, script: &Script, chain: &AndOrList) -> Judged {
        let start = self.cwd.clone();
        self.pipeline(script, &chain.first)?;
        for next in &chain.additional {
            let before = self.cwd.clone();
            let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = next;
            self.pipeline(script, pipeline)?;
            if matches!(next, AndOr::Or(_)) && before != start && before != self.cwd {
                self.cwd = UNKNOWN.into();
            }
        }
        Ok(())
    }

    /// Judges lists of which at most one runs. If any changes the directory, that is unknown afterwards.
    fn one_of<'l>(&mut self, script: &Script, lists: impl IntoIterator<Item = &'l CompoundList>) -> Judged {
        let before = self.cwd.clone();
        let mut moved = false;
        for list in lists {
            self.list(script, list)?;
            moved |= std::mem::replace(&mut self.cwd, before.clone()) != before;
        }
        if moved {
            self.cwd = UNKNOWN.into();
        }
        Ok(())
    }

    fn pipeline(&mut self, script: &Script, pipeline: &Pipeline) -> Judged {
        let stdin = self.stdin.clone();
        for command in &pipeline.seq {
            self.stdin = match pipeline.seq.len() {
                1 => self.command(script, command)?,
                _ => self.child(|shell| shell.command(script, command))?,
            };
        }
        self.stdin = stdin;
        Ok(())
    }

    /// Returns what the command prints.
    fn command(&mut self, script: &Script, command: &Command) -> Judged<Stream> {
        match command {
            Command::Simple(command) => return self.simple(script, command),
            Command::Compound(command, redirects) => self.compound(script, command, redirects.as_ref())?,
            Command::Function(function) => {
                self.child(|shell| shell.compound(script, &function.body.0, function.body.1.as_ref()))?;
            }
            Command::ExtendedTest(..) => return self.unexpected(),
        }
        Ok(None)
    }

    fn compound(&mut self, script: &Script, command: &CompoundCommand, redirects: Option<&RedirectList>) -> Judged {
        redirects.iter().flat_map(|list| &list.0).try_for_each(|redirect| self.redirect(script, redirect))?;
        self.nested(|shell| match command {
            CompoundCommand::BraceGroup(group) => shell.list(script, &group.list),
            CompoundCommand::Subshell(subshell) => shell.child(|shell| shell.list(script, &subshell.list)),
            CompoundCommand::ForClause(clause) => {
                clause.values.iter().flatten().try_for_each(|word| shell.value(script, &word.value).map(drop))?;
                shell.one_of(script, [&clause.body.list])
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                shell.list(script, &clause.0)?;
                shell.one_of(script, [&clause.1.list])
            }
            CompoundCommand::IfClause(clause) => {
                shell.list(script, &clause.condition)?;
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                shell.one_of(script, [&clause.then].into_iter().chain(others))
            }
            CompoundCommand::CaseClause(clause) => {
                let mut words = clause.cases.iter().flat_map(|case| &case.patterns).chain([&clause.value]);
                words.try_for_each(|word| shell.value(script, &word.value).map(drop))?;
                shell.one_of(script, clause.cases.iter().flat_map(|case| &case.cmd))
            }
            CompoundCommand::Arithmetic(_)
            | CompoundCommand::ArithmeticForClause(_)
            | CompoundCommand::Coprocess(_) => shell.unexpected(),
        })
    }

    fn simple(&mut self, script: &Script, command: &SimpleCommand) -> Judged<Stream> {
        let mut words = Vec::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(script, redirect)?,
                Item::AssignmentWord(_, word) => programs::judge_assignment(&self.value(script, &word.value)?)?,
                Item::Word(_) | Item::ProcessSubstitution(..) => return self.unexpected(),
            }
        }
        if let Some(word) = &command.word_or_name {
            self.expand(script, &word.value, &mut words)?;
        }
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(script, redirect)?,
                Item::Word(word) | Item::AssignmentWord(_, word) => self.expand(script, &word.value, &mut words)?,
                Item::ProcessSubstitution(..) => return self.unexpected(),
            }
        }
        programs::run(self, &words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn redirect(&mut self, script: &Script, redirect: &IoRedirect) -> Judged {
        let (kind, word) = match redirect {
            IoRedirect::File(_, kind, Target::Filename(word) | Target::Duplicate(word)) => (kind, word),
            IoRedirect::OutputAndError(word, _) => (&Kind::Write, word),
            IoRedirect::File(_, _, Target::Fd(_)) => return Ok(()),
            IoRedirect::HereString(_, word) => {
                self.stdin = Some(self.value(script, &word.value)?.into());
                return Ok(());
            }
            IoRedirect::File(_, _, Target::ProcessSubstitution(..)) | IoRedirect::HereDocument(..) => {
                return self.unexpected();
            }
        };
        let file = self.value(script, &word.value)?;
        let is_descriptor = file.chars().all(|c| c.is_ascii_digit() || c == '-');
        match kind {
            Kind::DuplicateInput => Ok(()),
            Kind::DuplicateOutput if is_descriptor => Ok(()),
            Kind::Read => {
                self.stdin = None;
                self.read(&file)
            }
            Kind::ReadAndWrite => self.read(&file).and_then(|()| self.change(&file, Change::Write)),
            Kind::Write | Kind::Append | Kind::Clobber | Kind::DuplicateOutput => self.change(&file, Change::Write),
        }
    }

    /// Well-formed uses of these forms are lifted or rewritten before the parser sees them.
    fn unexpected<T>(&self) -> Judged<T> {
        rules::SYNTAX.deny(self.line)
    }
}
