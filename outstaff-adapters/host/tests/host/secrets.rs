use std::fs;

use outstaff_host::HostSecrets;
use outstaff_ports::{PortError, Secrets};

#[test]
fn a_file_wins_over_a_variable_and_empty_is_not_set() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("BOTH"), "two\nlines \r\n").unwrap();
    fs::write(dir.path().join("EMPTY_FILE"), "\n").unwrap();
    let env = [("BOTH", "no"), ("VARIABLE", "yes"), ("EMPTY_FILE", "variable"), ("EMPTY", "")];
    let secrets = HostSecrets::new(Some(dir.path().into()), env);
    let get = |name| secrets.get(name).unwrap().map(|secret| secret.expose().to_owned());

    assert_eq!(get("BOTH").unwrap(), "two\nlines ");
    assert_eq!(get("VARIABLE").unwrap(), "yes");
    assert_eq!(get("EMPTY_FILE").unwrap(), "variable");
    assert_eq!((get("EMPTY"), get("UNSET")), (None, None));
    fs::write(dir.path().join("BOTH"), "rotated").unwrap();
    assert_eq!(get("BOTH").unwrap(), "rotated");
}

#[test]
fn a_secret_is_the_same_however_it_was_saved() {
    let dir = tempfile::tempdir().unwrap();
    for saved in ["é\nkey", "é\nkey\n", "é\nkey\n\n", "é\r\nkey\r\n", "é\nkey\r", "\u{feff}é\r\nkey\r\n"] {
        fs::write(dir.path().join("FILE"), saved).unwrap();
        let secrets = HostSecrets::new(Some(dir.path().into()), [("VARIABLE", saved)]);
        for name in ["FILE", "VARIABLE"] {
            assert_eq!(secrets.get(name).unwrap().unwrap().expose(), "é\nkey", "{name}: {saved:?}");
        }
    }
    for utf_16 in [&b"\xff\xfek\0e\0y\0"[..], b"k\0e\0y\0"] {
        fs::write(dir.path().join("FILE"), utf_16).unwrap();
        let refusal = HostSecrets::new(Some(dir.path().into()), [("FILE", "key")]).get("FILE").unwrap_err();
        assert!(refusal.to_string().ends_with("FILE: line 1 is not UTF-8 text. Save it as UTF-8."), "{refusal}");
    }
}

#[test]
fn a_path_is_no_name_and_a_bad_file_is_not_skipped() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("BINARY"), b"\xff").unwrap();
    fs::write(dir.path().join("HUGE"), "x".repeat(2 << 20)).unwrap();
    let secrets = HostSecrets::new(Some(dir.path().into()), [("BINARY", "x"), ("HUGE", "x")]);

    for name in ["../KEY", "/KEY", "a/KEY", "..", ""] {
        assert!(matches!(secrets.get(name), Err(PortError::Refused(_))), "{name}");
    }
    for name in ["BINARY", "HUGE"] {
        assert!(matches!(secrets.get(name), Err(PortError::NotSetUp(why)) if why.contains(name)), "{name}");
    }
}
