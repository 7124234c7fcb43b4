use outstaff_core::notes::{NOTE_LIMIT, NOTES_LIMIT, Note, Notes, trusts_author};
use outstaff_core::team::{Team, TeamFile};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{person, team};

fn note(text: &str) -> Note {
    Note::new(text).unwrap()
}

fn texts(notes: &Notes) -> Vec<String> {
    notes.all().iter().map(|note| note.text().to_owned()).collect()
}

const BY_HAND: &str = "# Habits\r\n\r\n* Run the tests\r\n  first.\r\n\r\n  - All of them.\n1. Ошибка is not a crash.\n\n\
    ## Ada\n#12 is\nhers.\n\n---\n- Run the tests first. - All of them.\n-5 is cold.";

#[test]
fn list_items_and_paragraphs_are_notes_and_headings_are_not() {
    assert_eq!(
        texts(&Notes::gathered([BY_HAND, "- #12 is hers."])),
        [
            "Run the tests first. - All of them.",
            "Ошибка is not a crash.",
            "#12 is hers.",
            "Run the tests first. - All of them. -5 is cold."
        ]
    );
}

#[test]
fn a_change_leaves_the_rest_of_the_text_as_it_was() {
    let mut notes = Notes::new("# Habits\n\n* One\n  more\n\nTwo.\n\n## Later\n1. Three");
    notes.update(note("One more").id().as_str(), &note("First")).unwrap();
    notes.remove(&note("Two.").id().as_str().to_uppercase()).unwrap();
    notes.add(&note("Four\n\n# and five")).unwrap();
    notes.add(&note(" Three ")).unwrap();
    assert_eq!(notes.markdown(), "# Habits\n\n- First\n\n\n## Later\n1. Three\n- Four # and five\n");
    assert_eq!(notes.remove("nothing").unwrap_err().code, "note.not_found");
}

#[test]
fn notes_stay_within_their_limits() {
    assert_eq!(Note::new(&"я".repeat(NOTE_LIMIT + 1)).unwrap_err().code, "note.too_long");
    let full: Vec<_> = ('а'..).take(NOTES_LIMIT / NOTE_LIMIT + 1).map(|c| c.to_string().repeat(NOTE_LIMIT)).collect();
    let mut notes = Notes::gathered(&full);
    let (shown, left_out) = notes.within_limit();
    assert_eq!((shown[0].text(), left_out), (full[1].as_str(), 1));
    assert_eq!(notes.add(&note("More")).unwrap_err().code, "notes.full");
    notes.update(shown[0].id().as_str(), &note("Shorter")).unwrap();

    let overlong = Notes::new(format!("- One\n- Table:\n{}- Two\n", "  - a row\n".repeat(NOTES_LIMIT)));
    assert_eq!(overlong.within_limit(), (vec![note("One"), note("Two")], 1));
}

#[test]
fn only_the_agent_and_trusted_humans_write_its_guidance() {
    let trusted = |team: &Team| {
        let authors = ["Sam-Bot", "sam", "ada", "ada-gh", "dot", "stranger", "ci[bot]"].into_iter();
        Vec::from_iter(authors.filter(|&author| trusts_author(team, person(team, "sam"), &author.into())))
    };
    assert_eq!(trusted(&team()), ["Sam-Bot", "ada"]);
    let mut file = TeamFile::clone(&team());
    file.humans = None;
    assert_eq!(trusted(&file.into()), ["Sam-Bot", "ada", "ada-gh", "stranger"]);
}

proptest! {
    #![proptest_config(Config { cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_change_to_one_note_keeps_every_other(before in "([-#*1. \t\né]|\n- |\n\n){0,24}", text in "[-#*1. \né]{0,6}x") {
        let (mut notes, new) = (Notes::new(before), note(&text));
        let mut expected = notes.all();
        notes.add(&new).unwrap();
        expected.push(new);
        while !expected.is_empty() {
            prop_assert_eq!(&notes.all(), &expected);
            notes.remove(expected.remove(expected.len() / 2).id().as_str()).unwrap();
        }
    }
}

#[test]
fn a_byte_order_mark_makes_no_note_of_a_heading() {
    assert_eq!(Notes::new("\u{feff}# Memory\r\n\r\n- Be brief.\r\n").all(), [Note::new("Be brief.").unwrap()]);
}
