//! The times of one size of team, and the table of all.

use std::collections::BTreeMap;
use std::time::Instant;

use outstaff_fixtures::timing::{millis, percentile};

pub(crate) struct Sheet {
    title: &'static str,
    pub(crate) rows: BTreeMap<String, Vec<f64>>,
    /// A run is long, so these end it only after the table.
    pub(crate) failures: Vec<String>,
}

impl Sheet {
    pub(crate) fn new(title: &'static str) -> Self {
        Self { title, rows: BTreeMap::new(), failures: Vec::new() }
    }

    pub(crate) fn note(&mut self, name: &str, value: f64) {
        self.rows.entry(name.to_owned()).or_default().push(value);
    }

    pub(crate) fn time<T>(&mut self, name: &str, work: impl FnOnce() -> T) -> T {
        let (began, outcome) = (Instant::now(), work());
        self.note(name, millis(began.elapsed()));
        outcome
    }

    pub(crate) async fn time_async<T>(&mut self, name: &str, work: impl Future<Output = T>) -> T {
        let (began, outcome) = (Instant::now(), work.await);
        self.note(name, millis(began.elapsed()));
        outcome
    }
}

pub(crate) fn print(sheets: &[Sheet]) {
    println!("{:48}{}", "median, in ms", String::from_iter(sheets.iter().map(|sheet| format!("{:>14}", sheet.title))));
    for name in sheets[0].rows.keys() {
        let medians = sheets
            .iter()
            .map(|sheet| format!("{:>14.1}", sheet.rows.get(name).map_or(f64::NAN, |it| percentile(it, 50))));
        println!("{name:48}{}", String::from_iter(medians));
    }
}
