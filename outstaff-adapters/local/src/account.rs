//! Who is using a port, and who else has an account.

use std::sync::Arc;

use outstaff_core::ids::Login;
use outstaff_core::team::{Member, System, Team};
use outstaff_core::text::{clip, closest};
use outstaff_ports::Acting;

use crate::fault::{Outcome, forbidden, not_set_up, refused};

/// How many logins a refusal offers.
const MOST_CANDIDATES: usize = 20;

/// Someone in one of the workplace's systems.
#[derive(Clone)]
pub(crate) struct Account {
    pub(crate) team: Arc<Team>,
    pub(crate) acting: Acting,
    system: System,
}

impl Account {
    pub(crate) fn new(team: &Arc<Team>, acting: &Acting, system: System) -> Outcome<Self> {
        let account = Self { team: team.clone(), acting: acting.clone(), system };
        match (acting, account.member()) {
            (Acting::Agent(handle), None) => {
                Err(not_set_up(format!("The team has no agent `{handle}`. Add it to `people` in the team file.")))
            }
            (Acting::Human(_), None) => {
                Err(not_set_up("The team has no such human. Add yourself to `humans` in the team file."))
            }
            _ => Ok(account),
        }
    }

    /// `None` for the office.
    pub(crate) fn member(&self) -> Option<Member<'_>> {
        self.acting.member(&self.team)
    }

    pub(crate) fn is_human(&self) -> bool {
        matches!(self.acting, Acting::Human(_))
    }

    /// The login that a write goes under. Every write asks for it, which is what keeps the office to reading.
    pub(crate) fn writer(&self) -> Outcome<&Login> {
        let member =
            self.member().ok_or_else(|| forbidden("The office only reads. Do this as a human or an agent."))?;
        member.identities().on(self.system).ok_or_else(|| {
            not_set_up(format!("{} has no `identities.{}` in the team file. Add one.", member.name(), self.system))
        })
    }

    /// A team member's login as the team file spells it.
    pub(crate) fn colleague(&self, login: &Login) -> Outcome<Login> {
        let team = &self.team;
        if let Some(spelled) = team.member(self.system, login).and_then(|member| member.identities().on(self.system)) {
            return Ok(spelled.clone());
        }
        let identities = team.humans().iter().map(|human| &human.identities);
        let identities = identities.chain(team.people.iter().map(|person| &person.identities));
        let logins: Vec<&str> = identities.filter_map(|known| known.on(self.system)).map(Login::as_str).collect();
        let typed = clip(login.as_str(), 80);
        let slip = closest(&typed, logins.iter().copied()).map(|near| format!(" Did you mean `{near}`?"));
        let rest = if logins.len() > MOST_CANDIDATES { ", or another that `ost team` lists" } else { "" };
        Err(refused(format!(
            "`{typed}` is not on the team.{} Choose one of {}{rest}.",
            slip.unwrap_or_default(),
            logins[..logins.len().min(MOST_CANDIDATES)].join(", ")
        )))
    }
}

/// A login as it is indexed: logins match in any case, and SQL's text does not.
pub(crate) fn folded(login: &Login) -> String {
    login.as_str().to_ascii_lowercase()
}
