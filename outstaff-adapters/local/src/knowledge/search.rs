//! Finding documents by their words, from an index that is plain SQL in any database.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use outstaff_core::doc::DocSummary;
use regex::Regex;
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::pages;
use crate::fault::Outcome;
use crate::limits;
use crate::records::tables::{doc, word};
use crate::records::{BATCH, Write};

const MOST_QUERY_WORDS: usize = 32;
/// A shorter word matches only itself; a longer one also the words that start with it.
const SHORTEST_PREFIX: usize = 3;
/// A word counts each time that it is in the text, up to this.
const MOST_FROM_TEXT: i32 = 10;
const IN_TITLE: i32 = 20;

/// Chinese and Japanese put no spaces between words, so there each character is one.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}";
    Regex::new(&format!(r"[{unspaced}]|[\w--[_{unspaced}]]+")).expect("the pattern is valid")
});

fn words(text: &str) -> impl Iterator<Item = String> {
    WORD.find_iter(text).map(|found| found.as_str().to_lowercase().chars().take(40).collect())
}

pub(super) async fn index(write: &Write, doc: i64, title: &str, body: &str) -> Outcome<()> {
    let mut weights: BTreeMap<String, i32> = BTreeMap::new();
    for word in words(body) {
        weights.entry(word).and_modify(|weight| *weight = MOST_FROM_TEXT.min(*weight + 1)).or_insert(1);
    }
    for word in words(title).collect::<BTreeSet<_>>() {
        *weights.entry(word).or_default() += IN_TITLE;
    }
    word::Entity::delete_many().filter(word::Column::Doc.eq(doc)).exec(&write.db).await?;
    let row = |(word, weight)| word::ActiveModel { word: Set(word), doc: Set(doc), weight: Set(weight) };
    for batch in weights.into_iter().map(row).collect::<Vec<_>>().chunks(BATCH) {
        word::Entity::insert_many(batch.to_vec()).exec_without_returning(&write.db).await?;
    }
    Ok(())
}

/// The documents with the most of the query's words come first, then those that make the most of them.
pub(super) async fn search(db: &impl ConnectionTrait, query: &str, limit: usize) -> Outcome<Vec<DocSummary>> {
    let wanted: BTreeSet<String> = words(query).take(MOST_QUERY_WORDS).collect();
    if wanted.is_empty() {
        let recent = doc::Entity::find().order_by_desc(doc::Column::UpdatedAt).order_by_desc(doc::Column::Id);
        let recent = recent.limit(limits::rows(limit)).all(db).await?;
        return recent.iter().map(|row| Ok(serde_json::from_str(&row.record)?)).collect();
    }
    let mut scores: HashMap<i64, (usize, i32)> = HashMap::new();
    for word in wanted {
        let last = if word.chars().count() < SHORTEST_PREFIX { word.clone() } else { format!("{word}{}", char::MAX) };
        let matches = word::Entity::find()
            .select_only()
            .column(word::Column::Doc)
            .expr(ColumnTrait::max(&word::Column::Weight))
            .filter(word::Column::Word.between(word, last))
            .group_by(word::Column::Doc);
        for (doc, weight) in matches.into_tuple::<(i64, i32)>().all(db).await? {
            let score = scores.entry(doc).or_default();
            *score = (score.0 + 1, score.1 + weight);
        }
    }
    let mut ranked: Vec<_> = scores.into_iter().collect();
    ranked.sort_unstable_by_key(|&(doc, score)| Reverse((score, doc)));
    pages::summaries(db, ranked.into_iter().take(limit).map(|(doc, _)| doc).collect()).await
}
