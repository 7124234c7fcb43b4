//! Programs that run another command, or shell code.

use super::git::judge_assignment;
use super::options::Arguments;
use crate::permissions::files::Change;
use crate::permissions::paths::{UNKNOWN, file_name};
use crate::permissions::rules::{self, Judged};
use crate::permissions::shell::{Shell, Stream};

/// Runs the command that follows its own arguments.
struct Wrapper {
    program: &'static str,
    subcommand: Option<&'static str>,
    /// Its options that take a value.
    valued: &'static str,
    /// How many operands of its own come first, such as `timeout`'s duration.
    own_operands: usize,
}

const fn wraps(program: &'static str, valued: &'static str, own_operands: usize) -> Wrapper {
    Wrapper { program, subcommand: None, valued, own_operands }
}

const fn runs(program: &'static str, subcommand: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { program, subcommand: Some(subcommand), valued, own_operands: 0 }
}

const WRAPPERS: &[Wrapper] = &[
    wraps("builtin", "", 0),
    wraps("busybox", "", 0),
    wraps("caffeinate", "-t -w", 0),
    wraps("chronic", "", 0),
    wraps("chrt", "", 1),
    wraps("command", "", 0),
    wraps("exec", "-a", 0),
    wraps("flock", "-w -E --timeout --wait --conflict-exit-code", 1),
    wraps("gtimeout", "-k -s --kill-after --signal", 1),
    wraps("ionice", "-c -n --class --classdata", 0),
    wraps("nice", "-n --adjustment", 0),
    wraps("nohup", "", 0),
    wraps("npx", "-p --package", 0),
    wraps("setsid", "", 0),
    wraps("stdbuf", "-i -o -e --input --output --error", 0),
    wraps("strace", "-e -o -p -s", 0),
    wraps("taskset", "", 1),
    wraps("time", "-f -o --format --output", 0),
    wraps("timeout", "-k -s --kill-after --signal", 1),
    wraps("unbuffer", "", 0),
    wraps("xvfb-run", "-n -s --server-num --server-args", 0),
    runs("bundle", "exec", ""),
    runs("npm", "exec", "-w --workspace --package"),
    runs("pipenv", "run", ""),
    runs("pnpm", "exec", ""),
    runs("poetry", "run", ""),
    runs("uv", "run", "-p --python --with --extra --group --package --project --env-file"),
    runs("yarn", "exec", ""),
];

/// `None` when the program is not one of these.
pub(super) fn judge(shell: &mut Shell, program: &str, args: &[&str]) -> Option<Judged<Stream>> {
    let prints_nothing_known = match program {
        "env" => return Some(shell.child(|shell| env(shell, args))),
        "sh" | "bash" | "dash" | "ash" | "ksh" | "zsh" => shell.child(|shell| interpreter(shell, args)),
        "eval" => shell.eval(&args.strip_prefix(&["--"]).unwrap_or(args).join(" ")),
        "trap" => run_code(shell, Arguments::leading(args, "").operands.first().copied()),
        "watch" => run_code(shell, Some(&Arguments::leading(args, "-n --interval").operands.join(" "))),
        "script" | "flock" if let Some(code) = code_option(args) => run_code(shell, Some(code)),
        "command" if Arguments::leading(args, "").has("-v -V") => Ok(()),
        "xargs" => xargs(shell, args),
        "find" => find(shell, args),
        _ => {
            let wrapper = WRAPPERS.iter().find(|wrapper| wrapper.program == program)?;
            let args = args.strip_prefix(wrapper.subcommand.as_slice())?;
            let operands = Arguments::leading(args, wrapper.valued).operands;
            return Some(run(shell, operands.get(wrapper.own_operands..).unwrap_or_default()));
        }
    };
    Some(prints_nothing_known.map(|()| None))
}

pub(super) fn run(shell: &mut Shell, command: &[&str]) -> Judged<Stream> {
    shell.nested(|shell| super::run(shell, command))
}

pub(super) fn run_code(shell: &mut Shell, code: Option<&str>) -> Judged {
    shell.child(|shell| shell.eval(code.unwrap_or_default()))
}

/// The code in `flock file -c code` or `script -qc code`.
fn code_option<'a>(args: &[&'a str]) -> Option<&'a str> {
    let valued = "-c --command -w --timeout";
    let before = Arguments::leading(args, valued);
    let after = Arguments::leading(before.operands.get(1..).unwrap_or_default(), valued);
    before.value("-c --command").or(after.value("-c --command"))
}

fn env(shell: &mut Shell, args: &[&str]) -> Judged<Stream> {
    let args = Arguments::leading(args, "-u -C -S --unset --chdir --split-string");
    args.values("-C --chdir").try_for_each(|dir| shell.enter(dir))?;
    if let Some(split) = args.value("-S --split-string") {
        return shell.eval(&format!("env {split} {}", args.operands.join(" "))).map(|()| None);
    }
    let assignments = args.operands.iter().take_while(|&&word| word == "-" || word.contains('=')).count();
    let (assignments, command) = args.operands.split_at(assignments);
    assignments.iter().copied().try_for_each(judge_assignment)?;
    if command.is_empty() && !args.has("--help --version") {
        return rules::PRINT_ENVIRONMENT.deny("env");
    }
    run(shell, command)
}

fn interpreter(shell: &mut Shell, args: &[&str]) -> Judged {
    // `+x` is read like `-x`. After the options, code may start with either sign.
    let as_option = |arg: &&str| match arg.strip_prefix('+') {
        Some(letters) if letters.bytes().all(|byte| byte.is_ascii_alphabetic()) => format!("-{letters}"),
        _ => (*arg).to_owned(),
    };
    let args = Vec::from_iter(args.iter().map(as_option));
    let args = Arguments::leading(&Vec::from_iter(args.iter().map(String::as_str)), "-o -O --rcfile --init-file");
    match args.operands.iter().find(|&&arg| arg != "-") {
        Some(code) if args.has("-c") => shell.eval(code),
        Some(&file) if !args.has("-s") && file != "/dev/stdin" => shell.read(file),
        _ => shell.stdin.take().map_or(Ok(()), |code| shell.eval(&code)),
    }
}

fn xargs(shell: &mut Shell, args: &[&str]) -> Judged {
    let valued = "-a -d -E -I -J -L -n -P -s -e? -i? -l? --arg-file --delimiter --max-args --max-chars --max-procs";
    let args = Arguments::leading(args, valued);
    args.values("-a --arg-file").try_for_each(|file| shell.read(file))?;
    let replaced = args.value("-I -J -i --replace").filter(|replaced| !replaced.is_empty()).unwrap_or("{}");
    run_each(shell, &args.operands, replaced, UNKNOWN)
}

/// Judges a command in which `replaced` stands for each input, of which `found` is what is known.
fn run_each(shell: &mut Shell, command: &[&str], replaced: &str, found: &str) -> Judged {
    // Inside a longer argument, which may be shell code, only a name that needs no quoting is kept.
    let name = file_name(found);
    let is_plain = name.len() < 64 && name.chars().all(|c| c.is_alphanumeric() || "._-*".contains(c));
    let embedded = if is_plain { format!("{UNKNOWN}/{name}") } else { UNKNOWN.to_owned() };
    let mut words = Vec::new();
    for &word in command {
        let word = if word == replaced { found.to_owned() } else { word.replace(replaced, &embedded) };
        shell.spend(word.len() + 1)?;
        words.push(word);
    }
    shell.child(|shell| run(shell, &words.iter().map(String::as_str).collect::<Vec<_>>())).map(drop)
}

fn find(shell: &mut Shell, args: &[&str]) -> Judged {
    let is_action = |arg: &&str| matches!(*arg, "-exec" | "-execdir" | "-ok" | "-okdir");
    let args = &args[args.iter().take_while(|&&arg| matches!(arg, "-H" | "-L" | "-P")).count()..];
    let (roots, mut rest) = args.split_at(args.iter().take_while(|arg| !arg.starts_with(['-', '(', '!'])).count());
    let roots = if roots.is_empty() { &["."] } else { roots };
    let tests = rest.split(is_action).next().unwrap_or_default();
    // What is found has the name that was asked for, unless the expression turns that around or widens it.
    let is_plain = !tests.iter().any(|&arg| matches!(arg, "!" | "-not" | "-o" | "-or" | "-prune"));
    let name = tests.windows(2).find(|pair| is_plain && matches!(pair[0], "-name" | "-iname"));
    let found = |root| format!("{root}/{UNKNOWN}/{}", name.map_or("", |pair| pair[1]));
    for &root in roots {
        shell.spend(rest.len())?;
        shell.policy.judge_secrets_directory(&shell.path(root)?)?;
        if tests.contains(&"-delete") {
            shell.change(&found(root), Change::Remove)?;
        }
    }
    while let Some(action) = rest.iter().position(is_action) {
        let command = &rest[action + 1..];
        let ends = |at: &usize| command[*at] == ";" || (command[*at] == "+" && command[..*at].ends_with(&["{}"]));
        let (command, after) = command.split_at((0..command.len()).find(ends).unwrap_or(command.len()));
        for &root in roots {
            let found = found(root);
            shell.spend(found.len())?;
            run_each(shell, command, "{}", &found)?;
        }
        rest = after;
    }
    Ok(())
}
