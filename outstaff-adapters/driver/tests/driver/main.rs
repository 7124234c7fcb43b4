//! Reading what programs print.

use std::io::Cursor;
use std::process::ExitStatus;

use outstaff_driver::{JsonLines, read_tail};
use outstaff_ports::Process;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, duplex, repeat};

fn printing(stdout: impl AsyncRead + Send + Unpin + 'static) -> Process {
    let exit = Box::pin(async { Ok(ExitStatus::default()) });
    Process { stdin: Box::new(tokio::io::sink()), stdout: Box::new(stdout), stderr: Box::new(&b"oops\n"[..]), exit }
}

#[tokio::test]
async fn a_tail_is_cut_between_characters() {
    for shift in 0..4 {
        let tail = read_tail(Cursor::new(format!("{}{}\n", "🦀".repeat(50_000), "x".repeat(shift)))).await;
        assert!(tail.starts_with("…🦀") && tail.len() <= 2_003 && !tail.contains('\u{fffd}'), "{tail}");
    }
    assert_eq!(read_tail(&b"short \xff\n"[..]).await, "short \u{fffd}");
}

#[tokio::test]
async fn an_overlong_line_and_an_unfinished_one_are_skipped() {
    let output = (&b"1\n"[..]).chain(repeat(b'x').take(40 << 20)).chain(&b"\n2\nunfinished"[..]);
    let mut program = JsonLines::new(printing(output));

    assert_eq!(program.next().await.unwrap(), b"1\n");
    assert_eq!(program.next().await.unwrap(), b"2\n");
    assert_eq!(program.next().await, None);
    assert_eq!(program.finish().await, "exit status: 0\noops");
}

#[tokio::test]
async fn a_canceled_read_loses_nothing() {
    let (mut writer, output) = duplex(64);
    let mut program = JsonLines::new(printing(output));
    writer.write_all(b"first half, ").await.unwrap();
    tokio::select! {
        biased;
        _ = program.next() => panic!("the line is not whole"),
        () = std::future::ready(()) => {}
    }
    writer.write_all(b"second half\n").await.unwrap();

    assert_eq!(program.next().await.unwrap(), b"first half, second half\n");
}

#[tokio::test]
async fn sending_does_not_wait_for_the_program_to_read() {
    let (stdin, echo) = duplex(8);
    let mut program = JsonLines::new(Process { stdin: Box::new(stdin), ..printing(echo) });
    program.send(&json!({ "text": "two\nlines" }));
    program.send(&json!(2));

    assert_eq!(program.next().await.unwrap(), b"{\"text\":\"two\\nlines\"}\n");
    assert_eq!(program.next().await.unwrap(), b"2\n");
}
