//! `ost verify`.

use outstaff_core::failure::Failure;
use outstaff_core::promises::{Finding, Trial};
use outstaff_core::text::counted;
use outstaff_ports::{OfficeQueries, VerbRunner};
use serde_json::json;

use crate::args::Globals;
use crate::output::{Outcome, answer, columns};
use crate::state::StateDir;
use crate::up::VERIFY;

/// The office is asked about itself, and then about one agent at a time, so that no call takes long.
pub(crate) async fn run(globals: &Globals) -> Result<Outcome, Failure> {
    let (office, mut findings) = (StateDir::find(globals)?.office()?, Vec::<Finding>::new());
    for person in [None].into_iter().chain(office.people().await?.into_iter().map(|person| Some(person.handle))) {
        let tried = office.run(VERIFY, json!({ "person": person }), None).await?.data;
        let unreadable = |_| Failure::new("office.other_version", "The office runs another version. Start it again.");
        findings.extend(serde_json::from_value::<Vec<Finding>>(tried).map_err(unreadable)?);
    }
    findings.sort_by_key(|finding| finding.person.is_none());
    let row = |Finding { check, person, trial }: &Finding| {
        let (result, detail) = match trial {
            Trial::Pass => ("pass", ""),
            Trial::Fail(why) => ("FAIL", why.as_str()),
            Trial::Skip(why) => ("skip", why.as_str()),
        };
        [result, person.as_ref().map_or("office", |it| it.as_str()), check.about(), detail].map(Into::into).into()
    };
    let failed = findings.iter().filter(|finding| matches!(finding.trial, Trial::Fail(_))).count();
    let verdict =
        if failed == 0 { "Every promise holds.".to_owned() } else { format!("{} failed.", counted(failed, "check")) };
    let answer = answer(format!("{}\n\n{verdict}", columns(findings.iter().map(row))), json!({ "checks": findings }));
    Ok(Outcome::Verdict { answer, styled: None, fault: (failed > 0).then(|| Failure::new("verify.failed", verdict)) })
}
