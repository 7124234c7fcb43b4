//! The page of guarantees names only tests that there are.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const PAGE: &str = include_str!("../../../docs/guarantees.md");

fn gather_tests(folder: &Path, names: &mut BTreeSet<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("target") && !path.ends_with(".git") {
            gather_tests(&path, names);
        } else if path.extension().is_some_and(|it| it == "rs") {
            let source = fs::read_to_string(path).unwrap();
            let tests = ["#[test]", "#[tokio::test"].iter().flat_map(|mark| source.split(mark).skip(1));
            names.extend(tests.filter_map(|test| Some(test.split_once("fn ")?.1.split_once('(')?.0.to_owned())));
        }
    }
}

#[test]
fn every_guarantee_names_a_test_that_exists() {
    let mut tests = BTreeSet::new();
    gather_tests(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap(), &mut tests);
    let tables = PAGE.split("| Held by |\n|---|---|\n").skip(1);
    let rows = Vec::from_iter(tables.flat_map(|table| table.lines().take_while(|line| line.starts_with('|'))));
    assert!(!rows.is_empty());
    for row in rows {
        let named = row.trim_end_matches(" |").rsplit(" | ").next().unwrap();
        for name in named.split(", ").map(|name| name.trim_matches('`')) {
            assert!(tests.contains(name), "docs/guarantees.md names `{name}`, and there is no such test");
        }
    }
}
