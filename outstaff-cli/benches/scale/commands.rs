//! The commands that are not verbs, the routes and the pages.

use outstaff_adapters::store::Location;
use outstaff_fixtures::postgres::fresh_database;
use outstaff_fixtures::site::{Site, Up};

use crate::SAMPLES;
use crate::sheet::Sheet;
use crate::verbs::{Samples, plain};

const ROUTES: &str = "/healthz /readyz /metrics /doctor /api/openapi.json /api/people /api/items /api/item?id=w1
    /api/needs_human /api/usage /api/ticket_usage?key=TICKET /api/events /api/events?ticket=TICKET /api/trace?id=EVENT
    /api/schedules /api/health /api/artifacts/ARTIFACT
    / /find?q=TICKET /team /team/agent0 /team/agent0/vault/COMMIT /artifacts/ARTIFACT /artifacts/ARTIFACT/file /board
    /board?status=done /board?who=ada /board/new /tickets/TICKET /tickets/TICKET/edit /tickets/TICKET/files/FILE /pulls
    /pulls/shop/PULL /pulls/shop/PULL/log?check=tests /rounds/w1 /why /why?about=TICKET /why/EVENT /chat /chat/agent1 /docs
    /docs/new /docs/DOC /docs/DOC/edit /mail /mail/MAIL /spend /health /health/ledger";

/// Those that can be run again and again.
const COMMANDS: &str = "--version; --help; status; roster; validate; policies; policy test ../scenario.yaml; schedules
    permissions check --person agent0 ls; render agent0; usage; usage TICKET; explain --recent 20; explain TICKET; events
    events retry; work list; work show w1; transcript w1; ledger show; ledger head; vault path agent0; vault log agent0
    vault diff agent0; open --print; pause; resume; remote add; catalog diff; schema; completions bash";

/// Those that change the team, or read all of its past.
const ONCE: &str = "ticket list; ledger verify; replay --since 1m; doctor; backup ../backup; vault revert agent0 COMMIT
    deploy compose --output ../deploy; catalog eject; catalog upgrade; role new writer; hire kim --role developer; fire kim";

/// These run until they are stopped, wait for a person or an outside service, or are only for a chat session.
const UNTIMED: &str = "up; down; office; agent; demo; watch; mcp; setup; slack manifest; work queue; work attach";

const SCENARIO: &str = "world: { tickets: { ACME-1: { status: ready, assignee: agent0 } } }
event: { type: ticket.assigned, actor: ada }";

fn lines(list: &str) -> impl Iterator<Item = &str> {
    list.split([';', '\n']).map(str::trim)
}

/// Fills in the words in capitals.
fn filler(site: &Site, samples: &Samples) -> impl Fn(&str) -> String + use<> {
    let values = [
        ("TICKET", samples.ticket.clone()),
        ("FILE", samples.attachment.clone()),
        ("DOC", samples.doc.clone()),
        ("MAIL", samples.mail.replace('#', "%23")),
        ("PULL", samples.pr.clone()),
        ("EVENT", "tracker:2".to_owned()),
        ("ARTIFACT", plain(&site.ost(&["artifact", "list"])[0]["id"])),
        ("COMMIT", plain(&site.ost(&["vault", "log", "agent0", "MEMORY.md"])[0]["commit"])),
    ];
    move |text| values.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
}

pub(crate) async fn time_routes(sheet: &mut Sheet, site: &Site, up: &Up, samples: &Samples) {
    let (client, fill) =
        (reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(), filler(site, samples));
    for route in ROUTES.split_whitespace().flat_map(|route| [route; SAMPLES]) {
        let request = client.get(format!("{}{}", up.url, fill(route))).bearer_auth(&up.token);
        let reply = async { request.send().await?.error_for_status()?.bytes().await };
        let failed = sheet.time_async(&format!("GET {route}"), reply).await.err();
        sheet.failures.extend(failed.map(|error| error.to_string()));
    }
}

pub(crate) fn time(sheet: &mut Sheet, site: &Site, samples: &Samples) {
    site.write("scenario.yaml", SCENARIO);
    let fill = filler(site, samples);
    // It takes each agent through dozens of git commands, so a large team is spared it.
    let verify = (site.ost(&["team"])["people"][10].is_null()).then_some("verify");
    for line in lines(COMMANDS).flat_map(|line| [line; SAMPLES]).chain(lines(ONCE)).chain(verify) {
        let mut command = site.ost_command(&Vec::from_iter(fill(line).split(' ')));
        let name = if line == "ticket list" { "ost ticket list, of all".to_owned() } else { format!("ost {line}") };
        sheet.time_command(&name, &mut command);
    }
}

/// Those that need the office to be stopped, or no team at all. The team that moves is the restored one.
pub(crate) fn time_stopped(sheet: &mut Sheet, site: &Site, store: &Location) {
    let database = (!matches!(store, Location::File(_))).then(fresh_database);
    let copy = format!("sqlite://{}", site.path("copy/copy.db").display());
    site.write("copy/kept", "");
    let moving = ["store", "copy", database.as_deref().unwrap_or("sqlite"), &copy];
    for (name, words) in [("ost restore", &["restore", "../backup"][..]), ("ost store copy", &moving)] {
        let mut command = site.ost_command(words);
        command.env("OUTSTAFF_STATE_DIR", site.path("restored")).env("OUTSTAFF_SECRETS_DIR", site.path("no-secrets"));
        sheet.time_command(name, command.envs(database.iter().map(|url| ("OUTSTAFF_STORE_URL", url))));
    }
    for made in ["backup", "copy", "restored", "deploy", "shop/.outstaff/catalog"] {
        std::fs::remove_dir_all(site.path(made)).ok();
    }
    let fresh = Site::new(env!("CARGO_BIN_EXE_ost"));
    sheet.time_command("ost init", &mut fresh.ost_command(&["init"]));
}

/// The commands that are neither timed nor excused.
pub(crate) fn missing(sheet: &Sheet) -> Vec<String> {
    let reference = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/commands.md")).unwrap();
    let commands = reference.lines().filter_map(|line| Some(line.strip_prefix("##")?.split_once(" ost ")?.1));
    let is_excused = |command| lines(UNTIMED).any(|line| line.starts_with(command));
    let is_timed = |command| sheet.rows.keys().any(|row| row.starts_with(&format!("ost {command}")));
    commands.filter(|&it| !is_excused(it) && !is_timed(it)).map(|it| format!("ost {it} is not timed")).collect()
}
