//! What one command does, with its paths and options as the program would read them.

mod environment;
mod file_tools;
mod git;
mod options;
mod wrappers;

pub(super) use git::judge_assignment;
use options::Arguments;

use super::paths::{UNKNOWN, file_name};
use super::rules::Judged;
use super::shell::{Shell, Stream};
use crate::verbs::{self, OptionKind};

/// Judges a command, and returns what it prints where the line shows that.
pub(super) fn run(shell: &mut Shell, command: &[&str]) -> Judged<Stream> {
    let Some((program, args)) = command.split_first() else { return Ok(None) };
    let program = file_name(program);
    shell.policy.programs.judge(program, args)?;
    environment::judge(shell, program, args)?;
    match program {
        "echo" | "printf" => return Ok(Some(printed(program, args).into())),
        "cat" if args.iter().all(|&arg| arg == "-") => return Ok(shell.stdin.clone()),
        "cd" | "pushd" => change_directory(shell, args)?,
        "popd" => shell.cwd = std::mem::replace(&mut shell.last_cwd, UNKNOWN.into()),
        "git" => git::judge(shell, args)?,
        "ost" => judge_verb(shell, args)?,
        // Their arguments are text, or paths on another machine.
        "docker" | "podman" | "kubectl" | "ssh" | "test" | "[" | ":" => {}
        _ if let Some(judged) = wrappers::judge(shell, program, args) => return judged,
        _ => file_tools::judge(shell, program, args)?,
    }
    Ok(None)
}

/// Near enough to judge as code when it is piped into a shell.
fn printed(program: &str, args: &[&str]) -> String {
    let words = Arguments::leading(args, "").operands;
    match words.split_first() {
        Some((format, values)) if program == "printf" && format.contains('%') => values.join("\n"),
        Some((format, _)) if program == "printf" => format.replace("\\n", "\n"),
        _ => words.join(" "),
    }
}

fn change_directory(shell: &mut Shell, args: &[&str]) -> Judged {
    match Arguments::leading(args, "").operands.first() {
        None => shell.enter(&shell.policy.home),
        Some(&"-") => shell.enter(&shell.last_cwd.clone()),
        Some(dir) => shell.enter(dir),
    }
}

fn judge_verb(shell: &mut Shell, args: &[&str]) -> Judged {
    let args = Arguments::mixed(args, "--team --as --title --name");
    let named = verbs::ALL.iter().filter(|verb| args.operands.starts_with(verb.words));
    match named.max_by_key(|verb| verb.words.len()) {
        Some(verb) if !args.has("-h --help") => {
            shell.policy.judge_verb(verb.name)?;
            let given = verb.options.iter().filter(|option| option.positional).zip(&args.operands[verb.words.len()..]);
            given.filter(|(option, _)| option.kind == OptionKind::File).try_for_each(|(_, file)| shell.read(file))
        }
        _ => Ok(()),
    }
}
