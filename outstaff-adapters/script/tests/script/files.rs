use outstaff_ports::contract::runtime::work;
use outstaff_ports::{PortError, Stop};

use crate::Stage;

async fn refusal(stage: &Stage) -> String {
    let Err(PortError::NotSetUp(why)) = stage.make().await else { panic!("the script was not refused") };
    why.replace(stage.0.path().to_str().unwrap(), "[dir]")
}

#[tokio::test]
async fn every_fault_of_a_script_is_shown_in_its_place() {
    let script = "\
rounds:
  - when: { kind: asigned, persn: sam, title: '(open' }
    steps:
      - rn: make
      - { run: make, say: Done. }
";
    insta::assert_snapshot!(refusal(Stage::new().write(script)).await);
}

#[tokio::test]
async fn a_missing_or_huge_file_is_refused() {
    let stage = Stage::new();
    assert!(refusal(&stage).await.starts_with("Could not read the script [dir]/script.yaml: No such file"));
    assert!(refusal(stage.write(&"🦀".repeat(1 << 20))).await.contains("larger than the limit of 1 MiB"));
}

#[tokio::test]
async fn an_edit_counts_from_the_next_round() {
    let stage = Stage::new();
    let (runtime, round) = (stage.write("rounds: [steps: [say: one]]").make().await.unwrap(), stage.round().await);
    let mut under_way = runtime.open(round.spec(), round.clone()).await.unwrap();

    stage.write("rounds: [steps: [sey: two]]");
    assert!(matches!(runtime.open(round.spec(), round.clone()).await, Err(PortError::NotSetUp(_))));
    stage.write("rounds: [steps: [say: two]]");
    let mut next = runtime.open(round.spec(), round.clone()).await.unwrap();

    assert_eq!(under_way.turn(work("Go."), Stop::new()).await.message, "one");
    assert_eq!(next.turn(work("Go."), Stop::new()).await.message, "two");
}
