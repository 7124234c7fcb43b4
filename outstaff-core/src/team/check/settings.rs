//! The file's smaller sections, and its numbers.

use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::Checker;
use super::names::{REPO_NAME, SLUG, Taken, address, not_blank, one_line, stays_inside};
use crate::adapter::{Capability, PortKind};
use crate::team::{McpServer, MemoryStore, Schedule, TeamFile};
use crate::ticket::Status;
use crate::time::Timestamp;
use crate::yaml::{Spot, meant, quoted};

const WEB: [&str; 2] = ["https", "http"];

impl Checker<'_> {
    pub(super) fn settings(&self) {
        let (team, root) = (self.team, self.root);
        if team.version != TeamFile::VERSION {
            root.key("version").error("version.unsupported", || {
                format!("this build reads version {} of the team file, not {}", TeamFile::VERSION, team.version)
            });
        }
        SLUG.check(&team.team.name, "the team's name", "team.invalid_name", root.key("team").key("name"));
        self.numbers();
        self.workflow(root.key("workflow"));
        self.memory(root.key("memory"));
        if team.office.channel.is_some() && team.integrations.chat.is_none() && self.knows("integrations") {
            let message = || "a channel needs chat; add `integrations.chat`".into();
            root.key("office").key("channel").error("office.channel_without_chat", message);
        }
        if let Some(catalog) = team.catalog.as_ref().filter(|catalog| !stays_inside(&catalog.path)) {
            root.key("catalog").key("path").error("catalog.invalid_path", || {
                format!("{} is not inside the team file's folder; write a path from there", quoted(&catalog.path))
            });
        }
        if let Some(link) = &team.link {
            address(&link.url, ["wss", "ws"], root.key("link").key("url"));
        }
        let mut urls = Taken::new();
        for (webhook, at) in root.key("notify").key("webhooks").each(&team.notify.webhooks) {
            address(&webhook.url, WEB, at.key("url"));
            urls.claim(&webhook.url, at.key("url"), "notify.duplicate_url", |line| {
                format!("the webhook on line {line} already calls this address; remove one")
            });
            webhook.secret.iter().for_each(|secret| self.secret(secret, at.key("secret")));
        }
        for (name, key, at) in root.key("mcp_servers").entries() {
            SLUG.check(name, "a server's name", "mcp_servers.invalid_name", key);
            team.mcp_servers.get(name).into_iter().for_each(|server| self.mcp_server(server, at));
        }
        let mut ids = Taken::new();
        for (schedule, at) in root.key("schedules").each(&team.schedules) {
            ids.claim(&schedule.id, at.key("id"), "schedules.duplicate_id", |line| {
                format!("{} is already the id of the schedule on line {line}; rename one", quoted(&schedule.id))
            });
            self.schedule(schedule, at);
        }
        time_zone(&team.budgets.timezone, "budgets.unknown_timezone", root.key("budgets").key("timezone"));
        for (handle, key, _) in root.key("budgets").key("people").entries() {
            self.person_exists(&handle.into(), &[], key);
        }
        for (paths, key) in [(&team.sandbox.read, "read"), (&team.sandbox.write, "write")] {
            for (path, at) in root.key("sandbox").key(key).each(paths) {
                if !path.has_root() && !path.starts_with("~") {
                    let message = || format!("{} must start with `/` or `~/`", quoted(path.to_string_lossy()));
                    at.error("sandbox.relative_path", message);
                }
            }
        }
    }

    fn numbers(&self) {
        let (policies, at) = (&self.team.policies, self.root.key("policies"));
        for (is_zero, section, key) in [
            (policies.retry.max_failures == 0, "retry", "max_failures"),
            (policies.run.timeout_minutes.duration().is_zero(), "run", "timeout_minutes"),
            (policies.run.stale_after_minutes.duration().is_zero(), "run", "stale_after_minutes"),
            (
                policies.agent_loop_guard.max_runs_per_subject_per_hour == 0,
                "agent_loop_guard",
                "max_runs_per_subject_per_hour",
            ),
            (policies.chat.parallel_sessions == 0, "chat", "parallel_sessions"),
            (policies.messages.max_lines == 0, "messages", "max_lines"),
            (policies.merge_checks.timeout_minutes.duration().is_zero(), "merge_checks", "timeout_minutes"),
        ] {
            above_zero(is_zero, at.key(section), key);
        }
        let never_waits = self.team.office.poll_interval_seconds.duration().is_zero();
        above_zero(never_waits, self.root.key("office"), "poll_interval_seconds");

        let (retry, at) = (&policies.retry, at.key("retry"));
        if retry.base_minutes > retry.cap_minutes && at.key("base_minutes").is_written() && at.is_whole() {
            at.key("base_minutes").error("policies.retry_above_cap", || {
                format!(
                    "`base_minutes` ({}) must not be above `cap_minutes` ({})",
                    retry.base_minutes, retry.cap_minutes
                )
            });
        }
    }

    fn workflow(&self, at: Spot<'_>) {
        let workflow = &self.team.workflow;
        one_line(workflow.needs_human_label.as_str(), "needs_human_label", at.key("needs_human_label"));
        for (key, _, at) in at.key("statuses").entries() {
            let name = at.text().unwrap_or_default();
            one_line(name, key, at);
            let shares = |status: &&Status| {
                status.as_str() != key && workflow.statuses.name(**status).is_some_and(|n| n.eq_ignore_ascii_case(name))
            };
            if let Some(other) = Status::ALL.iter().find(shares) {
                at.error("workflow.duplicate_status", || {
                    format!("{} also stands for `{other}`; each status needs a name of its own", quoted(name))
                });
            }
        }
    }

    fn memory(&self, at: Spot<'_>) {
        REPO_NAME.check(
            &self.team.memory.repo_prefix,
            "the start of a vault's name",
            "memory.invalid_prefix",
            at.key("repo_prefix"),
        );
        if self.team.memory_store() == MemoryStore::Knowledge
            && self.lacks(PortKind::Knowledge, Capability::KnowledgeNotes)
        {
            at.key("store").error("memory.store_unsupported", || {
                "this needs an `integrations.knowledge` that can hold notes; add one, or choose `vault` or `volume`"
                    .into()
            });
        }
    }

    fn mcp_server(&self, server: &McpServer, at: Spot<'_>) {
        self.variables(&server.env, at.key("env"));
        for (name, _, value) in at.key("headers").entries() {
            self.value(server.headers.get(name), value);
        }
        for (pattern, at) in at.key("allow").each(&server.allow).chain(at.key("deny").each(&server.deny)) {
            if globset::Glob::new(pattern).is_err() {
                at.error("mcp_servers.invalid_pattern", || "write a tool's name, or a pattern such as `get_*`".into());
            }
        }
        match (&server.command, &server.url) {
            (Some(command), None) if server.headers.is_empty() => not_blank(command, "command", at.key("command")),
            (None, Some(url)) if server.args.is_empty() && server.env.is_empty() => address(url, WEB, at.key("url")),
            _ if at.is_whole() => at.error("mcp_servers.command_or_url", || {
                "a server has either a `command`, with `args` and `env`, or a `url`, with `headers`".into()
            }),
            _ => {}
        }
    }

    fn schedule(&self, schedule: &Schedule, at: Spot<'_>) {
        SLUG.check(&schedule.id, "a schedule's id", "schedules.invalid_id", at.key("id"));
        not_blank(&schedule.instruction, "instruction", at.key("instruction"));
        if let Err(cause) = crate::recurrence::parse(&schedule.cron) {
            at.key("cron").error("schedules.invalid_cron", || {
                format!("`cron` is minute, hour, day, month and weekday, as in `0 9 * * mon-fri`: {cause}")
            });
        } else if crate::recurrence::next_after(&schedule.cron, TimeZone::UTC, Timestamp(0)).is_none() {
            at.key("cron")
                .warning("schedules.never_due", || "no year has such a day; correct the day or the month".into());
        }
        time_zone(&schedule.timezone, "schedules.unknown_timezone", at.key("timezone"));
        match (&schedule.person, &schedule.role) {
            (Some(handle), None) => self.person_exists(handle, &[], at.key("person")),
            (None, Some(role)) => self.role_is_held(role, at.key("role")),
            _ if at.is_whole() => {
                at.error("schedules.person_or_role", || "a schedule has either a `person` or a `role`".into());
            }
            _ => {}
        }
    }
}

pub(super) fn above_zero(is_zero: bool, section: Spot<'_>, key: &str) {
    if is_zero {
        section.key(key).error("schema.invalid_value", || format!("`{key}` must be above 0"));
    }
}

fn time_zone(name: &str, code: &'static str, at: Spot<'_>) {
    let zones = TimeZoneDatabase::bundled();
    if zones.get(name).is_err() {
        at.error(code, || {
            let names: Vec<_> = zones.available().collect();
            let advice = match meant(name, names.iter().map(|name| name.as_str())) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "write an IANA name, such as `Europe/Madrid`".to_owned(),
            };
            format!("there is no time zone {}; {advice}", quoted(name))
        });
    }
}
