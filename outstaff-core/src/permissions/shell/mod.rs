//! Judges a shell line command by command.

use brush_parser::ast::{
    Command, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};
use brush_parser::{Parser, ParserOptions, unquote_str};

use super::PermissionPolicy;
use super::files::Change;
use super::paths::{UNKNOWN, file_name, resolve};
use super::rules::{self, Judged};

pub(super) fn judge(policy: &PermissionPolicy, line: &str, mut cwd: String) -> Judged {
    let parsed = Parser::new(line.as_bytes(), &ParserOptions::default()).parse_program();
    let program = parsed.or_else(|error| rules::SYNTAX.deny(&error.to_string()))?;
    let value = |word: &str| if word.contains(['$', '`', '~']) { UNKNOWN.to_owned() } else { unquote_str(word) };
    let pipelines = program.complete_commands.iter().flat_map(|list| &list.0).flat_map(|item| item.0.iter());
    for command in pipelines.flat_map(|(_, pipeline)| &pipeline.seq) {
        let Command::Simple(command) = command else { continue };
        let name = command.word_or_name.as_ref().map(|word| value(&word.value)).unwrap_or_default();
        policy.packs.judge_program(file_name(&name))?;
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::Word(word) => {
                    let path = resolve(&cwd, &value(&word.value));
                    match file_name(&name) {
                        "cd" => cwd = path,
                        "cat" => policy.judge_read(&path)?,
                        "rm" => policy.judge_change(&path, Change::Remove)?,
                        "mkdir" => policy.judge_change(&path, Change::Fill)?,
                        _ => {}
                    }
                }
                Item::IoRedirect(IoRedirect::File(_, kind, IoFileRedirectTarget::Filename(word))) => {
                    let path = resolve(&cwd, &value(&word.value));
                    match kind {
                        IoFileRedirectKind::Read => policy.judge_read(&path)?,
                        _ => policy.judge_change(&path, Change::Write)?,
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}
