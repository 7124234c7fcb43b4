use outstaff_core::work::WorkKind;
use outstaff_ports::contract::runtime::Move::{Run, Say};
use outstaff_ports::contract::runtime::{play, work};
use outstaff_ports::{SessionSpec, Stop, TurnEnd};

use crate::Stage;

#[tokio::test]
async fn the_first_round_that_matches_runs() {
    let stage = Stage::new();
    let script = "
rounds:
  - when: { kind: assigned, person: sam, title: '(?i)^fix' }
    steps: [{ say: Starting. }, { say: all three }]
  - when: { person: sam }
    steps: [{ say: person }]
  - when: { kind: review }
    steps: [{ say: kind }]
";
    let (runtime, round) = (stage.write(script).make().await.unwrap(), stage.round().await);
    for (kind, person, title, said) in [
        (WorkKind::Assigned, "sam", "FIX it", "all three"),
        (WorkKind::Assigned, "sam", "Do not fix it", "person"),
        (WorkKind::Review, "sam", "Fix it", "person"),
        (WorkKind::Review, "kim", "Fix it", "kind"),
        (WorkKind::Assigned, "kim", "Fix it", ""),
    ] {
        let spec = SessionSpec { kind, person: person.into(), title: title.into(), ..round.spec() };
        let result = runtime.open(spec, round.clone()).await.unwrap().turn(work("Go."), Stop::new()).await;
        assert_eq!((result.end, result.message.as_str(), result.usage), (TurnEnd::Finished, said, Vec::new()));
    }
}

#[tokio::test]
async fn each_step_starts_in_the_worktree_with_no_input_and_can_read_the_prompt() {
    let stage = Stage::new();
    let (round, _) =
        play(&stage, &[Run("cd /"), Run(r#"cat - "$OUTSTAFF_PROMPT_FILE" > copy"#)], "Fix $HOME `λ`.").await;

    assert_eq!(round.read("worktree/copy"), "Fix $HOME `λ`.");
}

#[tokio::test]
async fn a_failing_step_fails_the_run_and_is_named_with_the_end_of_its_output() {
    let stage = Stage::new();
    let moves = [Say("Trying."), Run("seq 100000\necho boom >&2; exit 3"), Run("touch later"), Say("Done.")];
    let (round, result) = play(&stage, &moves, "Go.").await;

    let TurnEnd::Failed(why) = result.end else { panic!("{result:?}") };
    assert!(
        why.starts_with("Step 2 of the script, `seq 100000`, failed. Its output ends (exit status: 3):\n…"),
        "{why}"
    );
    assert!(why.ends_with("\n100000\nboom") && why.len() < 2_200, "{why}");
    assert_eq!(result.message, "Trying.");
    assert!(!round.path("worktree/later").exists());
}

#[tokio::test]
async fn a_denied_step_fails_the_run_with_its_rule() {
    let stage = Stage::new();
    let (_, result) = play(&stage, &[Run("touch forbidden"), Say("Done.")], "Go.").await;

    let why =
        "Step 1 of the script, `touch forbidden`, failed. Denied by the rule `test.forbidden`: Do something else.";
    assert_eq!(result.end, TurnEnd::Failed(why.into()));
}
