//! Recall over a million moments: `cargo bench -p outstaff-store --bench recall`, with `-- --quick` for a twentieth.
//! `docs/performance.md` has the method.

use std::time::Instant;

use outstaff_core::ids::{Handle, ItemId, PrId, Subject};
use outstaff_core::office::Changes;
use outstaff_core::recall::{Concern, Moment, MomentKind, RecallQuery};
use outstaff_core::time::Timestamp;
use outstaff_ports::{Commit, Store};
use outstaff_store::SqlStore;

const MOMENTS_OF_A_TICKET: u64 = 20;
const TICKETS_OF_A_COMMIT: u64 = 10;
const VOCABULARY: f64 = 50_000.0;
const SEARCHES: usize = 200;

/// SplitMix64, so that every run has the same history.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % limit
    }

    /// The n-th most common word comes about once in n times as often as the first, as in a language.
    fn word(&mut self) -> String {
        format!("w{}", VOCABULARY.powf(self.below(1 << 30) as f64 / f64::from(1 << 30)) as u64)
    }

    fn words(&mut self, count: u64) -> Vec<String> {
        (0..count).map(|_| self.word()).collect()
    }
}

fn ticket(number: u64) -> Subject {
    Subject::Ticket(format!("ACME-{number}").into())
}

/// One agent has half of the tickets, and nine share the rest.
fn agent_of(ticket: u64) -> Handle {
    format!("agent{}", if ticket.is_multiple_of(2) { 0 } else { 1 + ticket % 9 }).into()
}

fn add_ticket(changes: &mut Changes, dice: &mut Dice, number: u64) {
    let (person, item) = (agent_of(number), ItemId(number));
    let places = [
        ticket(number),
        Subject::Pr(PrId { repo: "shop".into(), number }),
        Subject::Conversation(format!("dm/{number}").into()),
    ];
    changes.concerns.extend(places.clone().map(|subject| Concern { person: person.clone(), item, subject }));
    changes.moments.extend((0..MOMENTS_OF_A_TICKET).map(|nth| {
        let (place, length) = (dice.below(3) as usize, 5 + dice.below(40));
        Moment {
            at: Timestamp((number * MOMENTS_OF_A_TICKET + nth) as i64 * 1000),
            kind: MomentKind::Event,
            owner: (place == 2).then(|| person.clone()),
            item: (place == 2).then_some(item),
            subject: places[place].clone(),
            who: Some(format!("human{}", (1 + dice.below(1023)).ilog2()).into()),
            text: dice.words(length).join(" "),
            url: None,
        }
    }));
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let tickets = if std::env::args().any(|argument| argument == "--quick") { 2_500 } else { 50_000 };
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("office.db");
    let (store, mut dice) = (SqlStore::open(&path).await.unwrap(), Dice(1));
    let ((epoch, _), began) = (store.load().await.unwrap(), Instant::now());
    for number in 1..=tickets / TICKETS_OF_A_COMMIT {
        let mut changes = Changes::default();
        (1..=TICKETS_OF_A_COMMIT)
            .for_each(|nth| add_ticket(&mut changes, &mut dice, (number - 1) * TICKETS_OF_A_COMMIT + nth));
        store.commit(&Commit { epoch, number, changes }).await.unwrap();
    }
    let (moments, size) = (tickets * MOMENTS_OF_A_TICKET, std::fs::metadata(&path).unwrap().len());
    println!("{moments} moments stored in {:.0} s, {} MiB", began.elapsed().as_secs_f64(), size >> 20);

    for filters in ["none", "with", "about", "since", "with about since"] {
        let (mut took, mut hits) = (Vec::new(), 0);
        for _ in 0..SEARCHES {
            let (number, count) = (1 + dice.below(tickets), 1 + dice.below(3));
            let query = RecallQuery {
                terms: dice.words(count),
                with: Vec::from_iter(filters.contains("with").then(|| format!("human{}", dice.below(10)).into())),
                about: filters.contains("about").then(|| ticket(number)),
                since: filters.contains("since").then(|| Timestamp(dice.below(moments) as i64 * 1000)),
                limit: 20,
            };
            let began = Instant::now();
            hits += store.recall(&agent_of(number), &query).await.unwrap().len();
            took.push(began.elapsed().as_secs_f64() * 1000.0);
        }
        took.sort_by(f64::total_cmp);
        let (p50, p95, worst) = (took[SEARCHES / 2], took[SEARCHES * 95 / 100], took[SEARCHES - 1]);
        let mean = hits as f64 / SEARCHES as f64;
        println!("filters {filters}: p50 {p50:.1} ms, p95 {p95:.1} ms, worst {worst:.1} ms; {mean:.1} moments found");
    }
}
