//! `ost ledger`. It reads the state directory, so it needs no running office.

use clap::Subcommand;
use outstaff_core::failure::Failure;
use outstaff_core::ledger::LedgerEntry;
use outstaff_core::text::first_line;
use outstaff_office::{ledger_head, verify_ledger};
use outstaff_ports::Store;
use serde_json::{Value, json};

use crate::args::Globals;
use crate::output::{Outcome, answer, columns};
use crate::state::StateDir;

#[derive(Subcommand)]
pub(crate) enum LedgerAction {
    /// List the latest entries, oldest first
    Show {
        /// How many, up to 10,000
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..=10_000))]
        limit: u64,
        /// Start after this entry instead
        #[arg(long, value_name = "ENTRY")]
        after: Option<u32>,
    },
    /// Check every entry and every transcript. It fails at the first that was changed, removed or reordered
    Verify {
        /// What `ost ledger head` once printed. The ledger must still have that entry
        #[arg(long)]
        head: Option<String>,
    },
    /// Print the end of the chain, to keep somewhere else
    Head,
}

pub(crate) async fn run(globals: &Globals, action: LedgerAction) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let store = state.open_store().await?;
    let outcome = match action {
        LedgerAction::Show { limit, after } => show(&store, after.map(Into::into), limit).await,
        LedgerAction::Verify { head } => verify(&store, &state, head).await,
        LedgerAction::Head => Ok(ledger_head(&store).await.map(|head| Outcome::of(head.to_string(), head))?),
    };
    store.close().await;
    outcome
}

async fn show(store: &dyn Store, after: Option<u64>, limit: u64) -> Result<Outcome, Failure> {
    let latest = ledger_head(store).await?.length.saturating_sub(limit);
    let entries = store.ledger(after.unwrap_or(latest), limit as usize).await?;
    let row = |entry: &LedgerEntry| match entry.deed() {
        Some((at, deed)) => vec![entry.number.to_string(), at.to_string(), deed.to_string()],
        None => vec![entry.number.to_string(), String::new(), first_line(&entry.body, 200).into_owned()],
    };
    let data = |entry: &LedgerEntry| {
        let body: Value = serde_json::from_str(&entry.body).unwrap_or_default();
        json!({ "number": entry.number, "hash": entry.hash, "at": body["at"], "deed": body["deed"] })
    };
    let text = if entries.is_empty() { "There are no entries.".to_owned() } else { columns(entries.iter().map(row)) };
    Ok(Outcome::of(text, Vec::from_iter(entries.iter().map(data))))
}

async fn verify(store: &dyn Store, state: &StateDir, head: Option<String>) -> Result<Outcome, Failure> {
    let anchor = head.map(|head| head.parse()).transpose()?;
    Ok(match verify_ledger(store, &state.transcripts(), anchor).await? {
        Ok(head) => Outcome::of(
            format!("The ledger and its transcripts are intact. Its head is {head}."),
            json!({ "intact": true, "length": head.length, "hash": head.hash }),
        ),
        Err(flaw) => {
            let text = format!("{flaw} Compare the state directory with a backup.");
            let fault = Some(Failure::new("ledger.broken", &text));
            Outcome::Verdict { answer: answer(text, json!({ "intact": false, "flaw": flaw })), styled: None, fault }
        }
    })
}
