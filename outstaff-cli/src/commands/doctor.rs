//! `ost doctor`.

use outstaff_adapters::host::{SystemClock, check_sandbox};
use outstaff_core::doctor::{Check, CheckStatus, Scope, StoredCheck};
use outstaff_core::failure::Failure;
use outstaff_core::text::counted;
use outstaff_ports::{Clock, Examiner, OfficeQueries};
use serde_json::json;
use tokio::task::JoinSet;

use crate::args::Globals;
use crate::databases::{Databases, INCOMPLETE, STORE_VARIABLE};
use crate::embedding::host_store;
use crate::examiner::HostExaminer;
use crate::machine::Machine;
use crate::output::{Outcome, answer, columns, indented};
use crate::project::{Project, TeamSource};
use crate::state::StateDir;

pub(crate) async fn run(globals: &Globals, via_office: bool) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let checks = if via_office { state.office()?.doctor().await? } else { examine_here(globals, state).await? };
    let (text, fault) = report(&checks);
    let answer = answer(text, json!({ "ok": fault.is_none(), "checks": checks }));
    Ok(Outcome::Verdict { answer, styled: None, fault })
}

/// The checks in words, and the fault if one failed.
pub(crate) fn report(checks: &[StoredCheck]) -> (String, Option<Failure>) {
    let count = |status| checks.iter().filter(|stored| stored.check.status == status).count();
    let (failed, warned) = (count(CheckStatus::Fail), count(CheckStatus::Warn));
    let verdict = match (failed, warned) {
        (0, 0) => "Every check passes.".to_owned(),
        (0, _) => format!("Nothing fails, with {}.", counted(warned, "warning")),
        _ => format!("{} failed.", counted(failed, "check")),
    };
    let text = format!("{}\n{}\n{verdict}", passes(checks), problems(checks));
    (text.trim_start().to_owned(), (failed > 0).then(|| Failure::new("doctor.failed", verdict)))
}

/// With this shell's variables, and with no office.
pub(crate) async fn examine_here(globals: &Globals, state: StateDir) -> Result<Vec<StoredCheck>, Failure> {
    let stored = |scope: &Scope, check| StoredCheck::new(scope.clone(), check, SystemClock.now());
    let fix = "Correct what `ost validate` reports.";
    let project = match TeamSource::find(globals)?.load() {
        Ok(project) => project,
        Err(failure) => return Ok(vec![stored(&Scope::Office, Check::fail("team_file", failure.message, fix))]),
    };
    let team_file = match &project {
        Project { warnings, .. } if warnings.is_empty() => Check::pass("team_file", "It is valid."),
        _ => Check::warn("team_file", "It is valid, but has warnings.", fix),
    };
    let own = [team_file].into_iter().chain(check_store(&state).await);
    let own = own.map(|check| stored(&Scope::Office, check)).collect();
    let machine = Machine::of(&state)?;
    let launcher = machine.launcher(&project);
    let (sandbox, context) = (check_sandbox(&launcher), machine.context(&project, launcher));
    let office = HostExaminer { registry: project.registry().clone(), context, state, sandbox, link: None };
    let agents = project.team.people.iter().map(|it| (Scope::Agent(it.handle.clone()), office.of_agent(&it.handle)));
    let examine = |(scope, examiner): (Scope, HostExaminer)| {
        let team = project.team.clone();
        async move { examiner.examine(team).await.into_iter().map(|check| stored(&scope, check)).collect::<Vec<_>>() }
    };
    let examining: JoinSet<_> = agents.chain([(Scope::Office, office.clone())]).map(examine).collect();
    let mut checks = [own, examining.join_all().await.concat()].concat();
    checks.sort_by(|a, b| a.scope.cmp(&b.scope));
    Ok(checks)
}

/// Whether an office could start on the store, unless that is the state directory's own or an embedding program's.
async fn check_store(state: &StateDir) -> Option<Check> {
    if host_store::is_used_by(state) {
        return None;
    }
    let look = async {
        let databases = Databases::of(state)?;
        databases.check_against(state).await?;
        let usable = || Check::pass("store", format!("An office can use {}.", databases.office));
        Ok::<_, Failure>((!databases.are_own(state)).then(usable))
    };
    look.await.unwrap_or_else(|failure| {
        let fix = match &*failure.code {
            INCOMPLETE => "Put the file back, or restore a backup.".to_owned(),
            _ => format!("Set {STORE_VARIABLE} to the team's database, and see that its server is up."),
        };
        Some(Check::fail("store", failure.message, fix))
    })
}

/// A row for each scope.
fn passes(checks: &[StoredCheck]) -> String {
    let passed: Vec<_> = checks.iter().filter(|stored| stored.check.status == CheckStatus::Pass).collect();
    let row = |of_scope: &[&StoredCheck]| {
        let names: Vec<_> = of_scope.iter().map(|stored| stored.check.name.as_str()).collect();
        vec!["pass".to_owned(), of_scope[0].scope.to_string(), names.join(", ")]
    };
    columns(passed.chunk_by(|a, b| a.scope == b.scope).map(row))
}

/// A paragraph for each, the failures last. What several scopes have in common is said once.
fn problems(checks: &[StoredCheck]) -> String {
    let mut distinct: Vec<(&Check, Vec<String>)> = Vec::new();
    for StoredCheck { scope, check, .. } in checks.iter().filter(|stored| stored.check.status != CheckStatus::Pass) {
        match distinct.iter_mut().find(|(known, _)| *known == check) {
            Some((_, scopes)) => scopes.push(scope.to_string()),
            None => distinct.push((check, vec![scope.to_string()])),
        }
    }
    distinct.sort_by_key(|(check, _)| check.status);
    let paragraph = |(Check { name, status, message, fix }, scopes): (&Check, Vec<String>)| {
        let fix = fix.iter().map(|fix| format!("\nFix: {fix}")).collect::<String>();
        let status = status.as_str().to_uppercase();
        format!("\n{status}  {name} ({})\n{}", scopes.join(", "), indented(&format!("{}{fix}", message.trim_end())))
    };
    distinct.into_iter().map(paragraph).collect()
}
