//! Times getting a round its checkout of a repository of 20,000 files: `cargo bench --workspace --bench worktrees`.

#[path = "../tests/checkouts/world.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod world;

use std::time::{Duration, Instant};

use outstaff_core::ids::ItemId;
use outstaff_ports::Checkouts;
use world::World;

const FOLDERS: usize = 400;
const FILES_IN_EACH: usize = 50;
const REPEATS: u64 = 5;

async fn timed<T>(work: impl Future<Output = outstaff_ports::PortResult<T>>) -> Duration {
    let start = Instant::now();
    work.await.expect("the checkout is made");
    start.elapsed()
}

#[tokio::main]
async fn main() {
    let world = World::new();
    for folder in 0..FOLDERS {
        let dir = world.root.join(format!("ada/src/part{}/module{folder}", folder % 20));
        std::fs::create_dir_all(&dir).expect("there is room");
        for file in 0..FILES_IN_EACH {
            let text = format!("pub fn answer() -> usize {{ {folder} * {file} }}\n").repeat(25);
            std::fs::write(dir.join(format!("file{file}.rs")), text).expect("there is room");
        }
    }
    world.human("git add . && git -c gc.auto=0 commit -qm Many && git push -q origin stable");
    let checkouts = &world.checkouts;
    println!(
        "{} files; the first clone took {:.1?}",
        FOLDERS * FILES_IN_EACH,
        timed(checkouts.follow(&world.origin())).await
    );

    let mut rows = [
        "a new item, with no spare",
        "a later round of that item",
        "a new item, with a spare",
        "a new item, with a spare one commit behind",
        "clearing an item away, which makes a spare",
        "a throwaway checkout",
    ]
    .map(|name| (name, Vec::new()));
    for repeat in 0..REPEATS {
        let ([first, second, third], origin) = ([1, 2, 3].map(|at| ItemId(repeat * 3 + at)), world.origin());
        let cold = timed(checkouts.worktree(&origin, first, None)).await;
        let later = timed(checkouts.worktree(&origin, first, None)).await;
        let clearing = timed(checkouts.remove(first)).await;
        let spare = timed(checkouts.worktree(&origin, second, None)).await;
        timed(checkouts.remove(second)).await;
        world.human("echo more >> src/a.txt && git -c gc.auto=0 commit -qam More && git push -q origin stable");
        let origin = world.origin();
        let behind = timed(checkouts.worktree(&origin, third, None)).await;
        let throwaway = timed(checkouts.throwaway(&origin, third, None)).await;
        for ((_, times), time) in rows.iter_mut().zip([cold, later, spare, behind, clearing, throwaway]) {
            times.push(time);
        }
    }
    for (name, mut times) in rows {
        times.sort();
        println!("{name:<44} {:>9.1?}  (median of {REPEATS})", times[times.len() / 2]);
    }
}
