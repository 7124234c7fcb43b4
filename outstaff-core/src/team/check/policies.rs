//! `policies` and `pipeline.policies`, apart from plain numbers.

use super::Checker;
use super::names::{SLUG, Taken, not_blank};
use crate::adapter::PortKind;
use crate::ids::{Handle, PolicyId};
use crate::policies::BUILT_IN_POLICY_IDS;
use crate::team::{ActAction, Action, Approver, CommandRule, Condition, CustomPolicy, Fact, System, Who};
use crate::ticket::Status;
use crate::yaml::{Spot, quoted, suggest};

impl Checker<'_> {
    pub(super) fn policies(&self) {
        let (policies, at) = (&self.team.policies, self.root.key("policies"));
        self.usage(at.key("usage"));
        self.merge(at.key("merge"));
        for (rules, key) in [(&policies.commands.allow, "allow"), (&policies.commands.deny, "deny")] {
            at.key("commands").key(key).each(rules).for_each(|(rule, at)| command_rule(rule, at));
        }
        let mut ids = Taken::new();
        for (policy, at) in at.key("custom").each(&policies.custom) {
            ids.claim(&policy.id, at.key("id"), "policies.duplicate_id", |line| {
                format!("{} is already the id of the policy on line {line}; rename one", quoted(&policy.id))
            });
            self.custom(policy, at);
        }

        let known = || self.compiled_policies().chain(policies.custom.iter().map(|own| own.id.as_str()));
        for (id, key, changes) in self.root.key("pipeline").key("policies").entries() {
            if self.compiled_policies().all(|known| known != id) && !ids.has(&&id.into()) && at.key("custom").is_whole()
            {
                key.warning("pipeline.unknown_policy", || {
                    format!("there is no policy {}, so this changes nothing; {}", quoted(id), suggest(id, known()))
                });
            }
            if let Some(when) = self.team.pipeline.policies.get(&id.into()).and_then(|changed| changed.when.as_ref()) {
                self.condition(when, changes.key("when"));
            }
        }
    }

    /// The ids of those that the program has, whatever the team file says.
    fn compiled_policies(&self) -> impl Iterator<Item = &str> {
        BUILT_IN_POLICY_IDS.iter().copied().chain(self.added_policies.iter().map(PolicyId::as_str))
    }

    fn usage(&self, at: Spot<'_>) {
        let usage = &self.team.policies.usage;
        let (defer, pause) = (usage.defer_scheduled_at, usage.pause_automatic_at);
        let mut in_range = at.is_whole();
        for (share, key) in [(defer, "defer_scheduled_at"), (pause, "pause_automatic_at")] {
            if !(0.0..=1.0).contains(&share) {
                in_range = false;
                at.key(key).error("policies.usage_threshold", || {
                    format!("`{key}` is a share of the limit, from 0 to 1; write 0.9 for 90%")
                });
            }
        }
        // A lowered pause alone is fine: it holds scheduled work back too.
        if in_range && defer > pause && at.key("defer_scheduled_at").is_written() {
            at.key("defer_scheduled_at").error("policies.usage_threshold", || {
                format!("`defer_scheduled_at` ({defer}) must not be above `pause_automatic_at` ({pause})")
            });
        }

        let mut grouped = Taken::new();
        let runtime =
            |handle: &Handle| Some(&self.team.integration(PortKind::Runtime, Some(self.team.person(handle)?))?.adapter);
        for (group, at) in at.key("shared").each(&usage.shared) {
            let first = group.iter().find_map(|handle| Some((handle, runtime(handle)?)));
            for (handle, at) in at.each(group) {
                self.person_exists(handle, &[], at);
                grouped.claim(handle, at, "policies.usage_shared_twice", |line| {
                    format!("{} already shares a subscription, on line {line}; list each person once", quoted(handle))
                });
                if let (Some(own), Some((first, theirs))) = (runtime(handle), first)
                    && own != theirs
                {
                    at.error("policies.usage_shared_mixed_runtime", || {
                        let [handle, own, first, theirs] =
                            [handle.as_str(), own.as_str(), first.as_str(), theirs.as_str()].map(quoted);
                        format!("{handle} runs on {own} and {first} on {theirs}, so they cannot share a subscription")
                    });
                }
            }
        }
    }

    fn merge(&self, at: Spot<'_>) {
        let merge = &self.team.policies.merge;
        not_empty(&merge.approvers, at, "approvers");
        for (approver, at) in at.key("approvers").each(&merge.approvers) {
            match approver {
                Approver::Humans => {}
                Approver::Role(role) => self.role_is_held(role, at),
                Approver::Handle(handle) => self.person_exists(handle, &["humans"], at),
            }
        }
        for (repo, at) in at.key("repos").each(merge.repos.as_deref().unwrap_or_default()) {
            self.repo_exists(repo, at);
        }
    }

    fn custom(&self, policy: &CustomPolicy, at: Spot<'_>) {
        SLUG.check(&policy.id, "a policy's id", "policies.invalid_id", at.key("id"));
        if self.compiled_policies().any(|known| known == policy.id.as_str()) {
            at.key("id").error("policies.duplicate_id", || {
                format!(
                    "`{}` is a built-in policy; choose another id, or change it under `pipeline.policies`",
                    policy.id
                )
            });
        }
        not_empty(&policy.on, at, "on");
        for (event, at) in at.key("on").each(&policy.on).filter(|(event, _)| event.is_only_a_cue()) {
            at.warning("policies.never_judged", || {
                format!("`{event}` only has the office read something again, so no policy sees it; take it out")
            });
        }
        not_empty(&policy.then, at, "then");
        if let Some(when) = &policy.when {
            self.condition(when, at.key("when"));
        }
        let mut acts = Taken::new();
        for (action, at) in at.key("then").each(&policy.then) {
            match action {
                Action::Wake(wake) => self.agent(&wake.person, at.key("wake").key("person")),
                Action::Suppress(suppress) => {
                    suppress.person.iter().for_each(|who| self.agent(who, at.key("suppress").key("person")));
                }
                Action::Act(act) => {
                    acts.claim((), at.key("act"), "policies.several_acts", |line| {
                        format!("a policy makes one act; put these changes in the one on line {line}")
                    });
                    self.act(act, at.key("act"));
                }
                Action::Drop(_) => {}
            }
        }
    }

    fn act(&self, act: &ActAction, at: Spot<'_>) {
        self.agent(&act.r#as, at.key("as"));
        match &act.assign {
            None | Some(Who::Requester) => {}
            Some(Who::Handle(name)) if self.team.member(System::Tracker, &name.as_str().into()).is_some() => {}
            Some(who) => self.agent(who, at.key("assign")),
        }
        if act.r#move == Some(Status::Unmapped) {
            at.key("move")
                .error("schema.invalid_value", || "no ticket can be moved to `unmapped`; name a status".into());
        }
        let labels = !act.add_label.is_empty() || !act.remove_label.is_empty();
        if act.r#move.is_none() && act.assign.is_none() && act.comment.is_none() && !labels && at.is_whole() {
            at.error("schema.missing_key", || {
                "`act` changes nothing; give it `move`, `assign`, `comment`, `add_label` or `remove_label`".into()
            });
        }
    }

    fn agent(&self, who: &Who, at: Spot<'_>) {
        match who {
            Who::Role(role) => self.role_is_held(role, at),
            Who::Handle(handle) => self.person_exists(handle, &Who::PARTS.map(|(word, _)| word), at),
            Who::Requester => at.error("policies.not_an_agent", || {
                "the requester is a human, and only an agent is woken or acts; `assign` can give them the ticket".into()
            }),
            _ => {}
        }
    }

    fn condition(&self, condition: &Condition, at: Spot<'_>) {
        match condition {
            Condition::All(parts) if at.entries().count() != 1 => parts.iter().for_each(|part| self.keyed(part, at)),
            _ => self.keyed(condition, at),
        }
    }

    /// Checks the condition that one key of the map at `map` stands for.
    fn keyed(&self, condition: &Condition, map: Spot<'_>) {
        let (parts, key) = match condition {
            Condition::All(parts) => (parts, "all"),
            Condition::Any(parts) => (parts, "any"),
            Condition::Not(inner) => return self.condition(inner, map.key("not")),
            Condition::Fact(fact) => return self.fact(fact, map),
        };
        not_empty(parts, map, key);
        map.key(key).each(parts).for_each(|(part, at)| self.condition(part, at));
    }

    fn fact(&self, fact: &Fact, map: Spot<'_>) {
        not_empty(&fact.values(), map, fact.name());
        let at = map.key(fact.name());
        match fact {
            Fact::Repo(repos) => at.each(repos).for_each(|(repo, at)| self.repo_exists(repo, at)),
            Fact::AssigneeRole(roles) => at.each(roles).for_each(|(role, at)| self.role_is_held(role, at)),
            _ => {}
        }
    }
}

fn not_empty<T>(items: &[T], map: Spot<'_>, key: &str) {
    if items.is_empty() && map.key(key).is_whole() {
        map.key(key).error("schema.invalid_value", || format!("`{key}` needs at least one entry"));
    }
}

fn command_rule(rule: &CommandRule, at: Spot<'_>) {
    not_blank(&rule.program, "program", at.key("program"));
    if rule.program.trim().contains(|c: char| c.is_whitespace() || c == '/') {
        at.key("program").error("policies.invalid_program", || {
            format!(
                "{} would never match: `program` is a bare name, and what follows it goes in `subcommand`",
                quoted(&rule.program)
            )
        });
    }
    for (word, at) in at.key("subcommand").each(&rule.subcommand) {
        not_blank(word, "subcommand", at);
    }
}
