//! An issue's description, and what is kept at its end.

use std::collections::BTreeSet;
use std::fmt;

use outstaff_http::once;

use crate::Relation;

const LINKS: &str = "<!-- outstaff:links -->";

const HEADINGS: [(Relation, &str); 5] = [
    (Relation::Parent, "Part of"),
    (Relation::Child, "Sub-tickets"),
    (Relation::BlockedBy, "Blocked by"),
    (Relation::Blocks, "Blocks"),
    (Relation::Related, "Related"),
];

#[derive(Debug)]
pub(crate) struct Description {
    pub(crate) text: String,
    pub(crate) links: BTreeSet<(Relation, u64)>,
    /// The marker of the write that filed it.
    marker: String,
}

impl Description {
    pub(crate) fn parse(raw: &str) -> Self {
        let unmarked = once::unmarked(raw);
        let marker = raw.strip_prefix(&unmarked).unwrap_or_default().to_owned();
        let Some((before, after)) = unmarked.rsplit_once(LINKS) else {
            return Self { text: unmarked, links: BTreeSet::new(), marker };
        };
        let (mut text, mut links) = (before.strip_suffix("\n\n").unwrap_or(before).to_owned(), BTreeSet::new());
        for line in after.trim_start().lines() {
            match links_in(line) {
                Some(found) => links.extend(found),
                // Someone went on writing below the links.
                None => text.extend(["\n", line]),
            }
        }
        Self { text, links, marker }
    }
}

fn links_in(line: &str) -> Option<Vec<(Relation, u64)>> {
    let (heading, numbers) = line.split_once(": ")?;
    let (relation, _) = HEADINGS.iter().find(|(_, known)| *known == heading)?;
    numbers.split(',').map(|number| Some((*relation, number.trim().strip_prefix('#')?.parse().ok()?))).collect()
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        if !self.links.is_empty() {
            write!(f, "\n\n{LINKS}")?;
        }
        for (relation, heading) in HEADINGS {
            let numbers: Vec<_> =
                self.links.iter().filter(|it| it.0 == relation).map(|it| format!("#{}", it.1)).collect();
            if !numbers.is_empty() {
                write!(f, "\n{heading}: {}", numbers.join(", "))?;
            }
        }
        f.write_str(&self.marker)
    }
}
