//! Properties: a wrapper changes no verdict, and no input makes the judgement fail.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::table::groups;
use super::{judge_line, outcome};

/// `CODE` is the line as it is, and `WORD` is the line quoted as one word.
const AROUND_CODE: &[&str] = &[
    "true && CODE\n",
    "false || CODE\n",
    "true; CODE\ntrue",
    "true | { CODE\n}",
    "{ CODE\n} | cat",
    "{ CODE\n} &",
    "( CODE\n)",
    "echo $( CODE\n)",
    "x=\"a $( CODE\n) b\"",
    "echo ${x:-$( CODE\n)}",
    "cat <( CODE\n)",
    "true > >( CODE\n)",
    "if true; then CODE\nfi",
    "if false; then :; else CODE\nfi",
    "while CODE\ndo break; done",
    "for x in 1; do CODE\ndone",
    "case x in x) CODE\n;; esac",
    "f() { CODE\n}; f",
    "sh -c WORD",
    "/bin/bash -lc WORD name",
    "eval WORD",
    "trap WORD EXIT",
    "bash <<< WORD",
    "echo WORD | sh",
    "find . -maxdepth 0 -exec sh -c WORD \\;",
];

const BEFORE_COMMAND: &[&str] = &[
    "env",
    "env -u X FOO=1",
    "xargs",
    "xargs -0 -n 1",
    "timeout 5",
    "timeout -s KILL -k 1 5s",
    "nohup",
    "nice -n 5",
    "command",
    "exec",
    "setsid -f",
    "stdbuf -oL",
    "/usr/bin/time -f %e",
];

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value) -> Result<(), TestCaseError>) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&strategy, test).unwrap();
}

fn wrap(line: &str, wrappers: &[&str]) -> String {
    wrappers.iter().fold(line.to_owned(), |line, wrapper| match wrapper.contains("WORD") {
        true => wrapper.replace("WORD", &format!("'{}'", line.replace('\'', r"'\''"))),
        false => wrapper.replace("CODE", &line),
    })
}

#[test]
fn wrapping_a_line_keeps_its_verdict() {
    let groups = groups();
    // A wrapper can close what a broken line left open.
    let lines = groups.iter().enumerate().filter(|(_, group)| group.verdict != "shell.syntax");
    let lines = lines.flat_map(|(at, group)| group.lines.iter().map(move |line| (at, line.clone())));
    let wrappers = prop::collection::vec(select(AROUND_CODE), 1..4);
    check(4000, (select(lines.collect::<Vec<_>>()), wrappers), |((at, line), wrappers)| {
        // An outer `find` replaces the `{}` of an inner one, which makes it another command.
        prop_assume!(!line.contains("{}") || !wrappers.iter().any(|wrapper| wrapper.starts_with("find")));
        let (group, wrapped) = (&groups[at], wrap(&line, &wrappers));
        prop_assert_eq!(outcome(&group.policy.judge(&group.call(&wrapped))), group.verdict, "{}", wrapped);
        Ok(())
    });
}

#[test]
fn no_option_of_a_shell_hides_its_code() {
    for line in ["sh -c -- '-x; CODE'", "sh -c - '+x; CODE'", "bash +x -c 'CODE'", "bash +eo pipefail -c 'CODE'"] {
        assert_eq!(outcome(&judge_line(&line.replace("CODE", "sudo id"))), "user.switch", "{line}");
        assert_eq!(outcome(&judge_line(&line.replace("CODE", "true"))), "allow", "{line}");
    }
}

#[test]
fn a_denied_command_stays_denied_behind_any_chain_of_programs() {
    let denied = select(
        &[
            "sudo id",
            "cat .env",
            "env",
            "printenv GITHUB_TOKEN",
            "git push origin main",
            "git push -f",
            "git -c core.hooksPath=x commit",
            "rm -rf ~/repos/shop/src",
            "kubectl delete pod shop",
            "npm publish",
        ][..],
    );
    let programs = prop::collection::vec(select(BEFORE_COMMAND), 1..5);
    let wrappers = prop::collection::vec(select(AROUND_CODE), 0..3);
    check(2000, (denied, programs, any::<bool>(), wrappers), |(command, programs, by_find, wrappers)| {
        let chain = format!("{} {command}", programs.join(" "));
        let line = wrap(&if by_find { format!("find . -type f -exec {chain} ';'") } else { chain }, &wrappers);
        let rule = outcome(&judge_line(command));
        prop_assert_ne!(rule, "allow");
        prop_assert_eq!(outcome(&judge_line(&line)), rule, "{}", line);
        Ok(())
    });
}

/// `judge` turns a panic into `policy.failed`, so that is what these look for.
#[test]
fn no_input_panics() {
    let fragments: Vec<_> = "$( $(( ${ $[ $' $ ( (( ) )) { } [ [[ ]] ] ` ' \" \\ \\\n \n \t ; ;; & && | || < << <<- <<< <( > >& \
         # ~ ~+ ~99999999999999999999 99999999999 = a= a[ , .. / * !( ! é 🦀 \0 \u{1} EOF x - -- -c -é case in esac if then fi \
         for do done while function coproc time sh eval env xargs find -exec git push cp tar cd echo cat"
        .split(' ')
        .chain([" "; 24])
        .collect();
    let soup = prop::collection::vec(select(fragments.clone()), 0..24).prop_map(|parts| parts.concat());
    let lines: Vec<_> = groups().into_iter().flat_map(|group| group.lines).collect();
    let spliced = (select(lines), any::<prop::sample::Index>(), select(fragments), 0..4usize).prop_map(
        |(line, at, fragment, cut)| {
            let at = at.index(line.chars().count());
            line.chars().take(at).chain(fragment.chars()).chain(line.chars().skip(at + cut)).collect()
        },
    );
    check(20_000, prop_oneof![soup, spliced, any::<String>()], |line| {
        prop_assert_ne!(outcome(&judge_line(&line)), "policy.failed");
        Ok(())
    });
}
