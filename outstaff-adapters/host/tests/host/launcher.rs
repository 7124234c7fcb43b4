use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use outstaff_core::sandbox::Confinement;
use outstaff_fixtures::processes::{is_running, launcher, this_binary, this_test};
use outstaff_ports::{Launch, Launcher, PortError, Process, ProcessGroup};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};

/// Prints the ids of a background job, an orphan, one deaf to SIGTERM and, on Linux, a daemon in its own session.
const LEAVE_PROCESSES: &str = r#"
    sleep 600 & echo $!
    (nohup sleep 600 >/dev/null 2>&1 & echo $!)
    trap '' TERM; sleep 600 & echo $!
    if [ "$(uname)" = Linux ]; then echo $(setsid sh -c 'sleep 600 >/dev/null & echo $!'); fi
"#;

fn scratch() -> TempDir {
    TempDir::with_prefix("Ada's side projects ").unwrap()
}

async fn group(dir: &Path) -> Box<dyn ProcessGroup> {
    launcher()
        .group(dir.join("groups/w1.1"), Confinement { write: vec![dir.into()], ..Confinement::default() })
        .await
        .unwrap()
}

fn shell(dir: &Path, line: &str) -> Launch {
    let (args, env) = (vec!["-c".into(), line.into()], launcher().base_env());
    Launch { program: "sh".into(), args, cwd: dir.into(), env, merge_output: false }
}

async fn text(mut stream: impl AsyncRead + Unpin) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).await.unwrap();
    text
}

async fn first_line(process: &mut Process) -> String {
    BufReader::new(&mut process.stdout).lines().next_line().await.unwrap().unwrap()
}

async fn leave_processes(group: &dyn ProcessGroup, dir: &Path) -> String {
    let process = group.launch(shell(dir, LEAVE_PROCESSES)).await.unwrap();
    let pids = text(process.stdout).await;
    assert!(process.exit.await.unwrap().success());
    assert!(pids.lines().count() >= 3 && pids.lines().all(is_running), "{pids}");
    pids
}

#[tokio::test]
async fn a_program_gets_its_streams_directory_and_only_its_variables() {
    let dir = scratch();
    let group = group(dir.path()).await;
    let mut launch = shell(dir.path(), r#"cat; echo "$WORD ${HOME-homeless}"; touch here; echo oops >&2; exit 3"#);
    launch.env.insert("WORD".into(), "λέξη".into());
    let mut process = group.launch(launch).await.unwrap();
    process.stdin.write_all(b"in\n").await.unwrap();
    drop(process.stdin);

    assert_eq!(text(process.stdout).await, "in\nλέξη homeless\n");
    assert_eq!(text(process.stderr).await, "oops\n");
    assert_eq!(process.exit.await.unwrap().code(), Some(3));
    assert!(dir.path().join("here").exists());
}

#[tokio::test]
async fn merged_output_is_whole_and_in_order() {
    let dir = scratch();
    let group = group(dir.path()).await;
    let line = "echo 1; echo 2 >&2; head -c 1000000 /dev/zero; echo 3 >&2; sleep 600 &";
    let process = group.launch(Launch { merge_output: true, ..shell(dir.path(), line) }).await.unwrap();

    assert!(text(process.stdout).await == format!("1\n2\n{}3\n", "\0".repeat(1_000_000)));
    assert_eq!(text(process.stderr).await, "");
}

#[tokio::test]
async fn a_background_job_can_go_on_writing_after_its_program() {
    let dir = scratch();
    let group = group(dir.path()).await;
    let job = "mkfifo go done; (read -r _ <go; head -c 1000000 /dev/zero; echo $? >done) &";
    assert_eq!(text(group.launch(shell(dir.path(), job)).await.unwrap().stdout).await, "");

    let next = group.launch(shell(dir.path(), "echo >go; cat done")).await.unwrap();
    assert_eq!(text(next.stdout).await, "0\n");
}

#[tokio::test]
async fn ending_a_group_ends_all_of_it_and_nothing_else() {
    let (dir, other_dir) = (scratch(), scratch());
    let (ended, other) = (group(dir.path()).await, group(other_dir.path()).await);
    let pids = leave_processes(&*ended, dir.path()).await;
    let others = leave_processes(&*other, other_dir.path()).await;
    let running = ended.launch(shell(dir.path(), "exec sleep 600")).await.unwrap();
    ended.end().await;

    assert!(!pids.lines().any(is_running));
    assert!(others.lines().all(is_running));
    assert_eq!(running.exit.await.unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(dir.path().join("groups").read_dir().unwrap().count(), 0);
    assert!(matches!(ended.launch(shell(dir.path(), "true")).await, Err(PortError::Unavailable(_))));
    ended.end().await;
}

#[tokio::test]
async fn a_dropped_group_is_gone_before_the_next_of_its_name() {
    let dir = scratch();
    let pids = leave_processes(&*group(dir.path()).await, dir.path()).await;
    group(dir.path()).await;

    assert!(!pids.lines().any(is_running));
}

#[tokio::test]
async fn a_group_does_not_outlive_a_sigkill_of_its_starters_process_group() {
    if let Some(dir) = std::env::var_os("STARTER_DIR") {
        let group = group(dir.as_ref()).await;
        eprintln!("{}", leave_processes(&*group, dir.as_ref()).await.replace('\n', " "));
        return std::future::pending().await;
    }
    let dir = scratch();
    let mut starter = tokio::process::Command::new(this_binary());
    starter.args(this_test()).env("STARTER_DIR", dir.path()).process_group(0).kill_on_drop(true);
    let mut starter = starter.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let pids = BufReader::new(starter.stderr.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    assert!(!pids.is_empty() && pids.split_whitespace().all(is_running), "{pids}");

    kill_process_group(Pid::from_raw(starter.id().unwrap().cast_signed()).unwrap(), Signal::KILL).unwrap();
    group(dir.path()).await;
    assert!(!pids.split_whitespace().any(is_running));
}

#[tokio::test]
async fn a_program_that_signals_its_own_process_group_leaves_the_group_working() {
    let dir = scratch();
    let group = group(dir.path()).await;
    let process = group.launch(shell(dir.path(), "kill -9 0")).await.unwrap();

    assert_eq!(process.exit.await.unwrap().signal(), Some(Signal::KILL.as_raw()));
    assert_eq!(text(group.launch(shell(dir.path(), "echo on")).await.unwrap().stdout).await, "on\n");
}

#[tokio::test]
async fn a_program_is_ended_when_its_keeper_is_killed() {
    let dir = scratch();
    let group = group(dir.path()).await;
    let mut process =
        group.launch(shell(dir.path(), "echo $$; read -r _; kill -9 $PPID; exec sleep 600")).await.unwrap();
    let pid = first_line(&mut process).await;
    drop(process.stdin);

    assert!(matches!(process.exit.await, Err(PortError::Unavailable(_))));
    while is_running(&pid) {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_keeper_serves_a_further_group_only_once_the_last_is_gone_and_then_leaves() {
    let (dir, launcher) = (scratch(), launcher());
    let round = async || {
        let group = launcher.group(dir.path().join("w1"), Confinement::default()).await.unwrap();
        let printed = text(group.launch(shell(dir.path(), "sleep 600 & echo $PPID $!")).await.unwrap().stdout).await;
        group.end().await;
        let (keeper, left) = printed.split_once(' ').unwrap();
        assert!(!is_running(left) && !dir.path().join("w1.lock").exists());
        keeper.to_owned()
    };
    let gone = async |pid: &str| {
        while is_running(pid) {
            tokio::task::yield_now().await;
        }
    };
    let mut keeper = round().await;
    // On a busy machine, a keeper may have left by the time that it is wanted.
    while std::mem::replace(&mut keeper, round().await) != keeper {}

    rustix::process::kill_process(Pid::from_raw(keeper.parse().unwrap()).unwrap(), Signal::KILL).ok();
    gone(&keeper).await;
    gone(&round().await).await;
}

#[tokio::test]
async fn what_cannot_start_is_named() {
    let dir = scratch();
    let group = group(dir.path()).await;
    let refusal = async |launch| group.launch(launch).await.err().unwrap().to_string();

    let missing = refusal(Launch { program: "no-such-tool".into(), ..shell(dir.path(), "") }).await;
    assert!(missing.contains("`no-such-tool`") && missing.contains("not installed"), "{missing}");
    assert!(refusal(shell(&dir.path().join("gone"), "")).await.ends_with("gone: there is no such directory."));
    assert!(refusal(shell(dir.path(), "a\0b")).await.contains("nul byte"));
}
