//! `people` and `humans`.

use super::Checker;
use super::names::{SLUG, Taken, one_line};
use crate::adapter::{Capability, PortKind};
use crate::ids::Login;
use crate::repository::Access;
use crate::team::resolve::described;
use crate::team::{Identities, Member, Person, RepoKind, StockRole, System, Who};
use crate::yaml::{Spot, quoted, suggest};

/// Any name may be a model's, so nothing else would find these before the first round fails.
fn model(name: &str, key: &str, at: Spot<'_>) {
    if name.contains(['“', '”', '„', '‘', '’']) {
        at.error("schema.invalid_value", || format!("the curly quotes would be part of `{key}`; remove them"));
    } else {
        one_line(name, key, at);
    }
}

impl Checker<'_> {
    pub(super) fn people(&self) {
        let (people, humans) = (self.root.key("people"), self.root.key("humans"));
        let mut accounts = Taken::new();
        for (human, at) in humans.each(self.team.humans()) {
            one_line(&human.name, "name", at.key("name"));
            self.identities(&human.identities, at, Some(at.key("name")), &mut accounts);
            self.adapters_identity_checks(Member::Human(human), at);
        }
        let mut handles = Taken::new();
        for (person, at) in people.each(&self.team.people) {
            let is_own = self.handle(person, at.key("handle"), &mut handles);
            self.identities(&person.identities, at, is_own.then(|| at.key("handle")), &mut accounts);
            one_line(&person.name, "name", at.key("name"));
            self.role(person, at);
            self.models(person, at);
            self.grants(person, at);
            self.missing_identities(person, at);
            self.adapters_identity_checks(Member::Agent(person), at);
            for (server, at) in at.key("mcp_servers").each(&person.mcp_servers) {
                if !self.team.mcp_servers.contains_key(server) && self.knows("mcp_servers") {
                    at.error("mcp_servers.unknown", || {
                        let advice = suggest(server, self.team.mcp_servers.keys().map(String::as_str));
                        format!("`mcp_servers` at the top of the file has no {}; {advice}", quoted(server))
                    });
                }
            }
        }

        if self.team.people.is_empty() && people.is_whole() {
            people.warning("people.none", || "the team has no agents, so nothing will be worked on; add one".into());
        }
        let needed = humans.is_written() || self.team.is_built_in(PortKind::Tracker);
        if self.team.humans().is_empty() && humans.is_whole() && needed {
            humans.warning("humans.none", || "no human can give the agents work; list one under `humans`".into());
        } else if self.described(PortKind::Chat).is_some()
            && humans.is_whole()
            && self.team.humans().iter().all(|human| human.identities.chat.is_none())
        {
            self.root.key("integrations").key("chat").warning("humans.none_in_chat", || {
                "the agents will answer nobody in chat; give one of `humans` an `identities.chat`".into()
            });
        }
    }

    /// Whether the handle is well formed and nobody else's.
    fn handle(&self, person: &Person, at: Spot<'_>, taken: &mut Taken<String>) -> bool {
        let handle = person.handle.as_str();
        SLUG.check(handle, "a handle", "people.invalid_handle", at);
        if Who::PARTS.iter().any(|(word, _)| *word == handle) || matches!(handle, "humans" | "office") {
            at.error("people.invalid_handle", || {
                format!("`{handle}` has a meaning in policies; choose another handle")
            });
        }
        // A handle names a variable, in capitals and with `_` for `-`.
        let in_variable = handle.to_ascii_uppercase().replace('-', "_");
        let is_free = taken.claim(in_variable, at, "people.duplicate_handle", |line| {
            format!(
                "the handle {} is taken, on line {line} (case, and `-` for `_`, make no difference)",
                quoted(handle)
            )
        });
        is_free && SLUG.fits(handle)
    }

    /// `source` is what the default identities were made from, unless that has had a report.
    fn identities(
        &self,
        identities: &Identities,
        owner: Spot<'_>,
        mut source: Option<Spot<'_>>,
        taken: &mut Taken<(System, Login)>,
    ) {
        let written = owner.key("identities");
        for (system, login) in System::ALL.iter().filter_map(|&system| Some((system, identities.on(system)?))) {
            let given = written.key(system.as_str());
            let is_given = given.text().is_some();
            let Some(at) = (if is_given { Some(given) } else { source.filter(|_| given.is_sound()) }) else { continue };
            one_line(login.as_str(), system.as_str(), at);
            let awkward = |c: char| c.is_whitespace() || matches!(c, ':' | '/' | '@');
            if self.team.is_built_in(system.port()) && login.as_str().contains(awkward) {
                at.error("people.invalid_identity", || {
                    format!("{} cannot be a built-in login, which has no spaces, `:`, `/` or `@`", quoted(login))
                });
            }
            let is_free = taken.claim((system, login.clone()), at, "people.duplicate_identity", |line| {
                format!(
                    "the {system} identity {} is already someone's, on line {line}, so nobody could tell who acted; \
                     give one of the two another under `identities`",
                    quoted(login)
                )
            });
            if !is_free && !is_given {
                source = None;
            }
        }
        if let Some(email) = &identities.email {
            one_line(email, "email", written.key("email"));
        }
    }

    fn adapters_identity_checks(&self, member: Member<'_>, owner: Spot<'_>) {
        let written = owner.key("identities");
        for &system in System::ALL.iter().filter(|_| written.is_whole()) {
            let login = member.identities().on(system);
            let at = if login.is_some() { written.key(system.as_str()) } else { owner.key("name") };
            for check in self.described(system.port()).into_iter().flat_map(|port| port.identity_checks) {
                if let Some(fault) = (check.fault)(self.team, member, login) {
                    at.warning(check.code, || fault);
                }
            }
        }
    }

    fn role(&self, person: &Person, at: Spot<'_>) {
        let unread = !self.knows_roles && (self.team.catalog.is_some() || !self.knows("catalog"));
        // When `extends` names no role, the fault is reported there.
        let own = (&person.role, at.key("role"), unread || !person.extends.is_empty());
        let extended = at.key("extends").each(&person.extends).map(|(role, at)| (role, at, unread));
        for (role, at, may_be_custom) in std::iter::once(own).chain(extended) {
            if may_be_custom {
                SLUG.check(role, "a role", "people.invalid_role", at);
            } else if self.team.role(role).is_none() {
                at.error("people.unknown_role", || {
                    let own_roles = self.team.own_roles.keys().filter(|role| StockRole::of(role).is_none());
                    let own_roles = own_roles.map(|role| role.as_str());
                    format!(
                        "{} is not a stock role (one of your own `extends` a stock one, or is in your `catalog`); {}",
                        quoted(role),
                        suggest(role.as_str(), StockRole::WORDS.iter().copied().chain(own_roles))
                    )
                });
            }
        }
    }

    fn models(&self, person: &Person, at: Spot<'_>) {
        model(person.model.as_str(), "model", at.key("model"));
        for (kind, _, at) in at.key("models").entries() {
            model(at.text().unwrap_or_default(), kind, at);
        }
        let fallback = at.key("fallback");
        match person.fallback.as_ref().map(|fallback| (&fallback.model, &fallback.runtime)) {
            Some((Some(name), _)) => model(name.as_str(), "model", fallback.key("model")),
            Some((None, None)) if fallback.is_whole() => {
                fallback.error("schema.missing_key", || "`fallback` needs a `model`, a `runtime` or both".into());
            }
            _ => {}
        }

        // Where nobody reports usage and the file sets no limits, nobody expects the policy to apply.
        let expected = self.root.key("policies").key("usage").is_written()
            || self.team.can(PortKind::Runtime, Capability::RuntimeUsage);
        let runtime = person.runtime.as_ref().unwrap_or(&self.team.integrations.runtime);
        let known = described(self.adapters, PortKind::Runtime, runtime).is_some();
        if expected && known && !self.team.runtime_can(person, Capability::RuntimeUsage) {
            let at = at.key(if person.runtime.is_some() { "runtime" } else { "handle" });
            at.warning("people.runtime_without_usage", || {
                let (runtime, handle) = (quoted(&runtime.adapter), quoted(&person.handle));
                format!("the runtime {runtime} reports no usage, so `policies.usage` never holds {handle} back")
            });
        }
    }

    fn grants(&self, person: &Person, at: Spot<'_>) {
        for (target, key, access) in at.key("repos").entries() {
            match target.strip_prefix("kind:").map(|kind| (kind, kind.parse::<RepoKind>())) {
                None if target == "*" => {}
                None => self.repo_exists(&target.into(), key),
                Some((_, Ok(kind))) if !self.kinds.contains(&kind) && self.knows("repos") => key
                    .warning("people.empty_grant", || {
                        format!("no repository has `kind: {kind}`, so this grants nothing")
                    }),
                Some((_, Ok(_))) => {}
                Some((kind, Err(_))) => key.error("people.unknown_repo_kind", || {
                    let advice = suggest(kind, RepoKind::WORDS.iter().copied());
                    format!("there is no kind of repository {}; {advice}", quoted(kind))
                }),
            }
            let capped = self.team.leading_role(person).filter(|(_, role)| !role.profile.honours_write_grants());
            if let (Some(Access::Write), Some((role, _))) = (person.repos.get(target), capped) {
                access
                    .warning("people.grant_capped", || format!("a {role} changes no files, so this counts as `read`"));
            }
        }
    }

    fn missing_identities(&self, person: &Person, at: Spot<'_>) {
        let lacks = |system: System| {
            person.identities.on(system).is_none()
                && self.described(system.port()).is_some()
                && at.key("identities").is_whole()
        };
        let handle = || quoted(&person.handle);
        if lacks(System::Vcs) && person.repos.values().any(|&access| access == Access::Write) {
            at.key("handle").warning("people.missing_vcs_identity", || {
                format!("the pull requests of {} will be taken for a stranger's; set `identities.vcs`", handle())
            });
        }
        if lacks(System::Tracker) {
            at.key("handle").warning("people.missing_tracker_identity", || {
                format!("no ticket can be assigned to {}; set `identities.tracker`", handle())
            });
        }
    }
}
