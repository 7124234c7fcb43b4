//! Times the permission policy on each line of its table: `cargo bench -p outstaff-core --bench permissions`.

#![allow(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

#[path = "../tests/decisions/permissions/table.rs"]
mod table;

use std::hint::black_box;
use std::time::{Duration, Instant};

use outstaff_core::permissions::Verdict;

const REPEATS: usize = 101;

fn main() {
    let groups = table::groups();
    let mut first_pass = Duration::ZERO;
    let mut lines = Vec::new();
    for group in &groups {
        for line in &group.lines {
            let call = group.call(line);
            let mut times = [(); REPEATS].map(|()| {
                let start = Instant::now();
                let verdict = group.policy.judge(black_box(&call));
                let time = start.elapsed();
                assert_eq!(verdict == Verdict::Allow, group.verdict == "allow", "{line}");
                time
            });
            first_pass = first_pass.max(times[0]);
            times.sort();
            lines.push((times[REPEATS / 2], line));
        }
    }
    lines.sort();
    let (worst, line) = lines[lines.len() - 1];
    println!("{} lines, each the median of {REPEATS} judgements", lines.len());
    println!("median line: {:.1?}", lines[lines.len() / 2].0);
    println!("worst line:  {worst:.1?}  {line}");
    println!("slowest first judgement, which compiles the globs: {first_pass:.1?}");
}
