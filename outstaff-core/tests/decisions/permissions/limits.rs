//! Long and deeply nested lines. Without the bounds, these overflow the stack or never finish.

use super::{judge_line, outcome};

const NESTS: &[(&str, &str)] = &[
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo $(", ")"),
    ("echo \"$(", ")\""),
    ("cat 2< <(", ")"),
    ("if true; then ", "; fi"),
    ("while ", "; do :; done"),
    ("for x do ", "; done"),
    ("function f { ", "; }"),
    ("time -p { ", "; }"),
    ("case x in x) ", "; esac"),
    ("env ", ""),
    ("eval ", ""),
    ("find -exec ", ""),
];

fn nest((open, close): (&str, &str), depth: usize, inside: &str) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_is_followed_up_to_the_limit_and_refused_past_it() {
    for &pair in NESTS {
        let deepest = if pair.0.starts_with("case") { 6 } else { 30 };
        assert_eq!(outcome(&judge_line(&nest(pair, deepest, "true"))), "allow", "{pair:?}");
        assert_eq!(outcome(&judge_line(&nest(pair, deepest, "sudo id"))), "user.switch", "{pair:?}");
        for depth in [40, 3000] {
            assert_eq!(outcome(&judge_line(&nest(pair, depth, "true"))), "shell.too_complex", "{pair:?}");
        }
    }
}

#[test]
fn a_mistake_deep_inside_is_found_without_backtracking() {
    for &pair in NESTS.iter().filter(|pair| !pair.0.starts_with("case")) {
        assert_eq!(outcome(&judge_line(&nest(pair, 30, "a; ; b"))), "shell.syntax", "{pair:?}");
    }
}

#[test]
fn the_deepest_parse_inside_the_deepest_walk_fits_the_stack() {
    let line = nest(("find -exec ", ""), 29, &format!("sh -c '{}'", nest(("if a; then ", "; fi"), 32, "a")));
    assert_eq!(outcome(&judge_line(&line)), "shell.too_complex");
    let line = nest(("echo $(", ")"), 31, &nest(("if a; then ", "; fi"), 32, "a"));
    assert_eq!(outcome(&judge_line(&line)), "shell.too_complex");
}

#[test]
fn long_runs_of_anything_get_a_verdict() {
    for (start, unit, end, expected) in [
        ("", "(", "", "shell.too_complex"),
        ("", "$((", "", "shell.too_complex"),
        ("", "${x:-", "", "shell.too_complex"),
        ("echo ", "a[", "", "allow"),
        ("echo ", "$[", "", "allow"),
        ("echo ", "{", "", "allow"),
        ("echo ", "{a,b}", "", "shell.too_complex"),
        ("[[ ", "! ( a && ", "]]", "shell.too_complex"),
        ("[[ ", "! a && ", "a ]]", "allow"),
        ("", "coproc ", "true", "allow"),
        ("", "(case x in x) a;; esac)\n", "", "allow"),
        ("", "echo waiting for it\n", "", "allow"),
        ("", "cd $PWD$PWD; ", "", "allow"),
        ("", "true | ", "true", "allow"),
    ] {
        assert_eq!(outcome(&judge_line(&format!("{start}{}{end}", unit.repeat(3000)))), expected, "{unit}");
    }
}

#[test]
fn a_large_here_document_is_ordinary() {
    let body = "if (x) { don't(\"$y\"); sudo :( ((\n".repeat(25_000);
    for line in [format!("cat > a.js <<EOF\n{body}EOF"), format!("git commit -m \"$(cat <<'EOF'\n{body}EOF\n)\"")] {
        assert_eq!(outcome(&judge_line(&line)), "allow");
        assert_eq!(outcome(&judge_line(&format!("{line}\nsudo id"))), "user.switch");
    }
}

#[test]
fn a_line_past_the_size_limits_is_refused() {
    assert_eq!(outcome(&judge_line(&format!("echo '{}'", "x".repeat(1 << 20)))), "shell.too_complex");
    assert_eq!(outcome(&judge_line(&"true;".repeat(60_000))), "shell.too_complex");
}
