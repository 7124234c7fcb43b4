//! Files that are written from the code.

#![expect(clippy::disallowed_methods, reason = "they are files")]

/// Fails if `rewrite` would change a file of the repository, or changes it under `INSTA_UPDATE=always`.
pub(crate) fn keep_current(file: &str, rewrite: impl Fn(&str) -> String) {
    let path = format!("{}/../{file}", env!("CARGO_MANIFEST_DIR"));
    let found = std::fs::read_to_string(&path).unwrap();
    let current = rewrite(&found);
    if current != found {
        let may_write = std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always");
        assert!(may_write, "{file} is stale. Run this test with INSTA_UPDATE=always.");
        std::fs::write(path, current).unwrap();
    }
}
