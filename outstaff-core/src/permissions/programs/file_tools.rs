//! The common programs that read or change the files named in their arguments.

use super::options::Arguments;
use crate::permissions::files::Change;
use crate::permissions::paths::{extension, file_name};
use crate::permissions::rules::Judged;
use crate::permissions::shell::Shell;

const GREP: &str = "-e -f -m -A -B -C -d -D --regexp --file --max-count --after-context --before-context --context \
                    --include --exclude --exclude-dir --exclude-from";
const RIPGREP: &str = "-e -f -m -A -B -C -g -t -T -r -j -M -E -d --regexp --file --max-count --after-context \
                       --before-context --context --glob --iglob --type --type-not --type-add --replace --max-depth \
                       --max-columns --color --sort --ignore";
const CURL: &str = "-o -d -F -T -K -H -X -u -A -e -b -c -w -m -x --output --data --data-binary --data-urlencode \
                    --data-raw --json --form --upload-file --config --header";

pub(super) fn judge(shell: &mut Shell, program: &str, args: &[&str]) -> Judged {
    let mixed = |valued| Arguments::mixed(args, valued);
    match program {
        "cat" | "tac" | "nl" | "less" | "more" | "bat" | "strings" | "xxd" | "od" | "hexdump" | "base32" | "base64"
        | "rev" | "fold" | "fmt" | "column" | "expand" | "uniq" | "cmp" | "comm" | "join" | "paste" | "cut" | "wc"
        | "head" | "tail" | "zcat" | "gzip" | "iconv" | "vi" | "vim" | "view" | "nano" => {
            read(shell, &mixed("").operands)
        }
        "diff" => read(shell, &mixed("-x -I --exclude --label").operands),
        "source" | "." => read(shell, args.get(..1).unwrap_or_default()),
        "sort" => {
            let args = mixed("-o -k -t --output");
            read(shell, &args.operands)?;
            change(shell, args.values("-o --output"), Change::Write)
        }
        "grep" | "egrep" | "fgrep" | "zgrep" => filter(shell, &mixed(GREP), "-e --regexp", false),
        "rg" | "ag" => filter(shell, &mixed(RIPGREP), "-e --regexp --files", false),
        "sed" | "gsed" => {
            // BSD's `-i ''` has its suffix in an argument of its own.
            let args: Vec<_> = args.iter().copied().filter(|arg| !arg.is_empty()).collect();
            let args = Arguments::mixed(&args, "-e -f -l -i? --expression --file");
            filter(shell, &args, "-e --expression", args.has("-i --in-place"))
        }
        "perl" | "ruby" => {
            let args = Arguments::leading(args, "-e -E -I -r -i? -M? -m? -F?");
            if args.has("-n -p") { filter(shell, &args, "-e -E", args.has("-i")) } else { Ok(()) }
        }
        "awk" | "gawk" | "mawk" => {
            let args = Arguments::leading(args, "-f -v -F -i -e --file");
            filter(shell, &args, "-e", args.value("-i") == Some("inplace"))
        }
        "jq" | "yq" => {
            let mut args = mixed("-f --arg+ --argjson+ --slurpfile+ --rawfile+ --indent -o -p");
            if matches!(args.operands.first(), Some(&("e" | "eval" | "ea" | "eval-all"))) {
                args.operands.remove(0);
            }
            args.values("--slurpfile --rawfile").try_for_each(|file| shell.read(file))?;
            filter(shell, &args, "", args.has("-i --inplace"))
        }
        "tee" => change(shell, mixed("").operands, Change::Write),
        "touch" | "truncate" => change(shell, mixed("-d -r -s -t --date --reference --size").operands, Change::Write),
        "rm" | "rmdir" | "unlink" | "shred" => change(shell, mixed("").operands, Change::Remove),
        "mkdir" => change(shell, mixed("-m --mode").operands, Change::Fill),
        "chmod" | "chown" | "chgrp" => {
            // A mode such as `-x` looks like an option.
            let is_option = |arg: &&str| arg.starts_with("--") || matches!(*arg, "-R" | "-v" | "-f" | "-c" | "-h");
            change(shell, args.iter().copied().filter(|arg| !is_option(arg)).skip(1), Change::Write)
        }
        "install" if mixed("").has("-d") => change(shell, mixed("-m -o -g").operands, Change::Fill),
        "cp" | "install" => copy(shell, &mixed("-t -m -o -g --target-directory"), Shell::read),
        "rsync" | "scp" => copy(shell, &mixed("-e -f -i -P? --exclude --include --filter --exclude-from"), Shell::read),
        "ln" => copy(shell, &mixed("-t --target-directory"), |_, _| Ok(())),
        "mv" => move_files(shell, args),
        "dd" => args.iter().try_for_each(|arg| match arg.split_once('=') {
            Some(("if", file)) => shell.read(file),
            Some(("of", file)) => shell.change(file, Change::Write),
            _ => Ok(()),
        }),
        "tar" => tar(shell, args),
        "zip" => {
            let args = Arguments::mixed(args.split(|&arg| arg == "-x").next().unwrap_or_default(), "");
            let Some((archive, files)) = args.operands.split_first() else { return Ok(()) };
            read(shell, files)?;
            change(shell, [*archive], Change::Write)
        }
        "unzip" | "patch" => {
            let args = mixed("-d -i -p? --directory");
            let only_looks = args.has("--dry-run") || (program == "unzip" && args.has("-l -t -p"));
            if only_looks { Ok(()) } else { shell.change(args.value("-d --directory").unwrap_or("."), Change::Fill) }
        }
        "curl" => {
            let args = mixed(CURL);
            let attached = args.values("-d -F -H --data --data-binary --data-urlencode --json --form --header");
            let attached =
                attached.filter_map(|value| value.strip_prefix('@').or(value.split_once("=@").map(|field| field.1)));
            attached.chain(args.values("-T --upload-file")).try_for_each(|file| shell.read(file))?;
            change(shell, args.values("-o --output"), Change::Write)
        }
        "wget" => change(shell, mixed("-O --output-document").values("-O --output-document"), Change::Write),
        // Nothing is known of what it does with them, but no use of the secrets directory is a good one.
        _ if shell.policy.secrets_dir.is_some() => {
            args.iter().try_for_each(|arg| shell.policy.judge_secrets_directory(&shell.path(arg)?))
        }
        _ => Ok(()),
    }
}

pub(super) fn read(shell: &mut Shell, files: &[&str]) -> Judged {
    files.iter().try_for_each(|file| shell.read(file))
}

pub(super) fn change<'a>(shell: &mut Shell, files: impl IntoIterator<Item = &'a str>, change: Change) -> Judged {
    files.into_iter().filter(|&file| file != "-" && !file.is_empty()).try_for_each(|file| shell.change(file, change))
}

/// A program whose first operand is a pattern or a script, unless `-f` or one of the `inline` options gives that.
fn filter(shell: &mut Shell, args: &Arguments, inline: &str, in_place: bool) -> Judged {
    args.values("-f --file").try_for_each(|file| shell.read(file))?;
    let script_operands = usize::from(!args.has(inline) && !args.has("-f --file"));
    let files = args.operands.get(script_operands..).unwrap_or_default();
    if in_place { change(shell, files.iter().copied(), Change::Write) } else { read(shell, files) }
}

pub(super) fn move_files(shell: &mut Shell, args: &[&str]) -> Judged {
    copy(shell, &Arguments::mixed(args, "-t --target-directory"), |shell, file| shell.change(file, Change::Remove))
}

fn copy<'s>(shell: &mut Shell<'s>, args: &Arguments, take: fn(&mut Shell<'s>, &str) -> Judged) -> Judged {
    let into = args.value("-t --target-directory").filter(|_| !args.operands.is_empty());
    let (target, sources) = match (into, args.operands.as_slice()) {
        (Some(into), sources) => (into, sources),
        (None, [sources @ .., target]) if !sources.is_empty() => (*target, sources),
        // The rest may come from `xargs`.
        (None, sources) => return read(shell, sources),
    };
    let is_local = |path: &str| !path.split('/').next().is_some_and(|host| host.contains(':'));
    sources.iter().filter(|source| is_local(source)).try_for_each(|source| take(shell, source))?;
    if !is_local(target) {
        return Ok(());
    }
    let is_directory =
        into.is_some() || sources.len() > 1 || target.ends_with('/') || matches!(file_name(target), "." | "..");
    let may_be_directory = extension(target).is_none() && sources.iter().all(|source| extension(source).is_some());
    if !is_directory && !may_be_directory {
        return shell.change(target, Change::Write);
    } else if !is_directory {
        shell.change(target, Change::Fill)?;
    }
    sources.iter().try_for_each(|source| shell.change(&format!("{target}/{}", file_name(source)), Change::Write))
}

fn tar(shell: &mut Shell, args: &[&str]) -> Judged {
    let Some((first, rest)) = args.split_first() else { return Ok(()) };
    // The first argument holds options, with or without a dash.
    let first = if first.starts_with('-') { (*first).to_owned() } else { format!("-{first}") };
    let args = [&[first.as_str()], rest].concat();
    let args = Arguments::mixed(&args, "-f -C -T -X --file --directory --exclude");
    let dir = args.value("-C --directory").unwrap_or(".");
    if args.has("-c -r -u --create") {
        change(shell, args.values("-f --file"), Change::Write)?;
        shell.child(|shell| shell.enter(dir).and_then(|()| read(shell, &args.operands)))
    } else if args.has("-x --extract") && !args.has("-O --to-stdout") {
        shell.change(dir, Change::Fill)
    } else {
        Ok(())
    }
}
