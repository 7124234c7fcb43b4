use std::fs;

use outstaff_core::transcript::Part;
use outstaff_host::FileTranscripts;
use outstaff_ports::{PortError, Transcripts};

#[tokio::test]
async fn a_line_brings_back_its_folder_and_never_the_state_around_it() {
    let (state, part) = (tempfile::tempdir().unwrap(), Part::named("w1.1.jsonl").unwrap());
    let folder = state.path().join("transcripts");
    let transcripts = FileTranscripts::new(&folder);
    transcripts.append(part, "one\n".into()).await.unwrap();

    fs::remove_dir_all(&folder).unwrap();
    transcripts.append(part, "two\n".into()).await.unwrap();
    transcripts.append(part, "three\n".into()).await.unwrap();
    assert_eq!(fs::read_to_string(folder.join("w1.1.jsonl")).unwrap(), "two\nthree\n");

    fs::remove_dir_all(state.path()).unwrap();
    assert!(matches!(transcripts.append(part, "four\n".into()).await, Err(PortError::Refused(_))));
    assert!(!state.path().exists());
}
