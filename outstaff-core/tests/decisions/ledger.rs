//! The chain shows what was done to it, and a transcript reads as it was meant.

use outstaff_core::ledger::{Anchor, Audit, Flaw, LedgerEntry, LedgerHead};
use outstaff_core::round::mask;
use outstaff_core::time::Timestamp;
use outstaff_core::transcript::{self, Line};
use outstaff_core::work::TranscriptEntry;

fn chain(bodies: &str) -> (Vec<LedgerEntry>, LedgerHead) {
    let mut head = LedgerHead::default();
    (bodies.split(' ').map(|body| head.append(body.into())).collect(), head)
}

fn audit(entries: &[LedgerEntry], anchor: Option<&str>) -> Result<LedgerHead, Flaw> {
    let mut audit = Audit::new(anchor.map(|text| text.parse().unwrap()));
    entries.iter().for_each(|entry| _ = audit.take(entry));
    audit.finish()
}

#[test]
fn the_first_flaw_is_named() {
    let (sound, head) = chain("a b c d e f");
    assert_eq!(audit(&sound, None), Ok(head));
    let after = |tamper: fn(&mut Vec<LedgerEntry>)| {
        let mut entries = sound.clone();
        tamper(&mut entries);
        audit(&entries, None).unwrap_err()
    };
    assert_eq!(after(|it| it[2].body.push('!')), Flaw::Changed { entry: 3 });
    assert_eq!(after(|it| it[5].hash.clear()), Flaw::Changed { entry: 6 });
    assert_eq!(after(|it| _ = it.remove(0)), Flaw::Removed { entry: 1 });
    assert_eq!(after(|it| _ = (it.remove(2), it[4].body.pop())), Flaw::Removed { entry: 3 });
    let swap = |it: &mut Vec<LedgerEntry>| {
        it.swap(1, 4);
        (it[1].number, it[4].number) = (2, 5);
    };
    assert_eq!(after(swap), Flaw::Reordered { entry: 2, found_at: 5 });
}

#[test]
fn a_head_that_was_kept_shows_a_cut_or_a_chain_made_anew() {
    let ((entries, _), (_, earlier)) = (chain("a b c d e f"), chain("a b c d"));
    let (head, hash) = (Some(earlier.to_string()), Some(earlier.hash.to_uppercase()));
    for anchor in [&head, &hash, &Some(LedgerHead::default().to_string())] {
        assert!(audit(&entries, anchor.as_deref()).is_ok());
    }
    assert_eq!(audit(&entries[..2], head.as_deref()), Err(Flaw::CutOff { entry: 3 }));
    assert_eq!(audit(&entries[..2], hash.as_deref()), Err(Flaw::Rewritten { entry: None }));
    assert_eq!(audit(&chain("a x c d e").0, head.as_deref()), Err(Flaw::Rewritten { entry: Some(4) }));
    for text in ["", "4", "4:", "x:y", &format!("-1:{}", earlier.hash)] {
        assert_eq!(text.parse::<Anchor>().unwrap_err().code, "option.invalid");
    }
}

#[test]
fn steps_that_were_sent_twice_or_torn_are_not_read() {
    let line = |n: u64| Line { n, at: Timestamp(7), step: TranscriptEntry::Said { text: format!("{n}\n") } };
    let text = transcript::write([1, 2, 3].map(line)) + "{\"n\":4,\n" + &transcript::write([2, 3, 4].map(line));
    assert_eq!(Vec::from_iter(transcript::read(&text)), [1, 2, 3, 4].map(line));
}

#[test]
fn a_secret_that_a_cut_went_through_is_masked_too() {
    let secret = "made-üp-secret";
    assert_eq!(mask("…p-secret, made-üp-secret, made-üp…", [secret]), "…***, ***, ***…");
    assert_eq!(mask("…cret and made…", [secret]), "…cret and made…");
}

#[test]
fn a_secret_is_masked_though_it_holds_another_or_was_indented() {
    let (address, line) = ("db://made-up-user:made-up-password@host", "made-up-".repeat(8));
    let key = format!("kind: Key\n{line}\n");
    let secrets = ["made-up-user", address, key.as_str()];
    let text = format!("{address} as made-up-user\n  kind: Key\n  {line}\n");
    let wanted = "*** as ***\n  kind: Key\n  ***\n";
    assert_eq!(mask(&text, secrets), wanted);
    assert_eq!(outstaff_core::vault::masked(text.as_bytes(), secrets), wanted.as_bytes());
}
