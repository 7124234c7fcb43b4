//! Commands that print the environment, or a credential from it.

use super::git::judge_assignment;
use super::options::Arguments;
use crate::permissions::paths::CREDENTIAL;
use crate::permissions::rules::{self, Judged};
use crate::permissions::shell::{Shell, is_credential};

pub(super) fn judge(shell: &mut Shell, program: &str, args: &[&str]) -> Judged {
    match program {
        "set" if args.is_empty() => rules::PRINT_ENVIRONMENT.deny(program),
        "printenv" | "export" | "declare" | "typeset" | "readonly" | "local" => {
            let args = Arguments::mixed(args, "");
            let shows_values = program == "printenv" || args.has("-p");
            match args.operands.iter().find(|name| shows_values && is_credential(name)) {
                Some(name) => rules::PRINT_CREDENTIAL.deny(name),
                None if args.operands.is_empty() && !args.has("-f -F --help --version") => {
                    rules::PRINT_ENVIRONMENT.deny(program)
                }
                None => args.operands.into_iter().try_for_each(judge_assignment),
            }
        }
        // `printf -v` assigns.
        "echo" | "printf" if args.first() != Some(&"-v") && args.iter().any(|arg| arg.contains(CREDENTIAL)) => {
            rules::PRINT_CREDENTIAL.deny(&format!("{program} {}", args.join(" ")))
        }
        "cat" | "tee" | "head" | "tail" | "base64" | "rev" | "xxd" | "od" if let Some(input) = shell.stdin.clone() => {
            shell.spend(input.len())?;
            if input.contains(CREDENTIAL) { rules::PRINT_CREDENTIAL.deny(program) } else { Ok(()) }
        }
        // Without a dash, `e` adds each process's environment; `ps -e` lists every process.
        "ps" if args.first().is_some_and(|first| !first.starts_with('-') && first.contains('e')) => {
            rules::PROCESS_ENVIRONMENT.deny(&format!("ps {}", args.join(" ")))
        }
        "jq" if matches!(args, ["-n", "env" | "$ENV"]) => rules::PRINT_ENVIRONMENT.deny("jq -n env"),
        _ => Ok(()),
    }
}
