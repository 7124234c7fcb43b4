//! The times of one size of team, and the table of all.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;
use std::time::Instant;

use outstaff_fixtures::site::Ran;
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

    pub(crate) fn time_command(&mut self, name: &str, command: &mut Command) {
        let Ran { code, out, err } = self.time(name, || Ran::of(command));
        self.failures.extend((code != Some(0)).then(|| format!("{name}: {out}{err}")));
    }

    pub(crate) async fn time_async<T>(&mut self, name: &str, work: impl Future<Output = T>) -> T {
        let (began, outcome) = (Instant::now(), work.await);
        self.note(name, millis(began.elapsed()));
        outcome
    }
}

pub(crate) fn print(sheets: &[Sheet], out: &mut impl Write) {
    let titles = String::from_iter(sheets.iter().map(|sheet| format!("{:>14}", sheet.title)));
    writeln!(out, "{:48}{titles}", "median, in ms").unwrap();
    for name in sheets[0].rows.keys() {
        let medians = sheets
            .iter()
            .map(|sheet| format!("{:>14.1}", sheet.rows.get(name).map_or(f64::NAN, |it| percentile(it, 50))));
        writeln!(out, "{name:48}{}", String::from_iter(medians)).unwrap();
    }
}
