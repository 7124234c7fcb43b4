use outstaff_core::catalog::{Catalog, Change, Files, upgrade};

const WAS: &str = "one\ntwo\nthree\nfour\n";
const NOW: &str = "one\ntwo\nthree\nFOUR\n";
const EDITED: &str = "ONE\ntwo\nthree\nfour\n";
const BOTH: &str = "ONE\ntwo\nthree\nFOUR\n";
const PATH: &str = "templates/a.md";

fn file(text: Option<&str>) -> Files {
    text.map(|text| (PATH.to_owned(), text.to_owned())).into_iter().collect()
}

#[test]
fn each_file_ends_as_the_team_would_expect_however_often_it_is_run() {
    let cases = [
        (Some(WAS), Some(WAS), Some(NOW), Some(NOW), Some(Change::Updated)),
        (Some(WAS), Some(EDITED), Some(NOW), Some(BOTH), Some(Change::Merged)),
        (Some(WAS), Some(EDITED), Some(WAS), Some(EDITED), None),
        (Some(WAS), None, Some(NOW), None, None),
        (Some(WAS), Some(WAS), None, None, Some(Change::Removed)),
        (Some(WAS), Some(EDITED), None, Some(EDITED), Some(Change::Kept)),
        (None, None, Some(NOW), Some(NOW), Some(Change::Added)),
        (None, Some(EDITED), Some(NOW), Some(EDITED), Some(Change::Kept)),
        (None, Some(EDITED), None, Some(EDITED), None),
    ];
    for case @ (base, own, stock, after, change) in cases {
        let once = upgrade(&file(base), &file(own), &file(stock));
        assert_eq!((&once.files, once.changes.first().map(|it| it.1)), (&file(after), change), "{case:?}");
        let twice = upgrade(&once.base, &once.files, &file(stock));
        assert_eq!((&twice.files, &twice.base, twice.changes), (&once.files, &once.base, vec![]), "{case:?}");
        let cut_short = upgrade(&file(base), &once.files, &file(stock));
        assert_eq!(cut_short.files, once.files, "{case:?}");
    }
}

#[test]
fn a_conflict_is_marked_and_refused_until_it_is_settled() {
    let stock = file(Some(NOW));
    let once = upgrade(&file(Some(WAS)), &file(Some("one\ntwo\nthree\n4")), &stock);
    assert_eq!(
        once.files[PATH],
        "one\ntwo\nthree\n<<<<<<< ours\n4\n||||||| original\nfour\n=======\nFOUR\n>>>>>>> theirs\n"
    );
    let problems = Catalog::with(once.files.clone()).check();
    assert_eq!((problems[PATH][0].code, problems[PATH][0].line), ("catalog.conflict", 4));
    assert_eq!(upgrade(&once.base, &once.files, &stock), once);

    let later = upgrade(&once.base, &once.files, &file(Some(BOTH)));
    assert_eq!(later, once, "a later stock catalog waits for the conflict");
    let settled = upgrade(&later.base, &file(Some("one\ntwo\nthree\n4\n")), &file(Some(BOTH)));
    assert_eq!(settled.files[PATH], "ONE\ntwo\nthree\n4\n");
}
