use std::cell::RefCell;

use outstaff_http::once;
use outstaff_ports::PortError;

#[test]
fn a_marker_leaves_the_text_as_it_was() {
    let (key, other) = ("a --> b".into(), "b".into());
    for text in ["", "Hello.\n", "<!-- outstaff:once is our marker -->"] {
        let marked = once::marked(text, Some(&key));
        assert!(once::bears(&marked, &key) && !once::bears(&marked, &other));
        assert_eq!([once::unmarked(&marked), once::unmarked(text)], [text; 2]);
    }
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_found_and_not_repeated() {
    let (key, stored) = ("a".into(), RefCell::new(Vec::<String>::new()));
    let find = |key| std::future::ready(Ok(stored.borrow().iter().position(|text| once::bears(text, &key))));
    for _ in 0..2 {
        let write = async {
            stored.borrow_mut().push(once::marked("Hello.", Some(&key)));
            Err(PortError::Unavailable("The reply was lost.".into()))
        };
        assert_eq!(once::write(Some(&key), find, write).await, Ok(0));
    }
    assert_eq!(stored.borrow().len(), 1);
}
