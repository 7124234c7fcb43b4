//! Dispatch, chat, and the verbs that only a round has.

use outstaff_fixtures::site::{Site, Up, gate, round};
use outstaff_fixtures::timing::since_epoch;
use outstaff_ports::VerbRunner;
use serde_json::{Value, json};

use crate::sheet::Sheet;
use crate::verbs::plain;
use crate::{SAMPLES, past, settle};

/// `timed NAME ARGUMENTS…` runs `ost NAME ARGUMENTS…`.
const ROUND: &str = r#"began=$EPOCHREALTIME
timed() {
  local name=$1 before=$EPOCHREALTIME
  shift
  answer=$(ost $name "$@" --json) || echo "$answer" >> "$SHARED/times"
  echo "ost $name, in a round|$before|$EPOCHREALTIME" >> "$SHARED/times"
}
id() { [[ $answer =~ \"id\":\ *\"?([^\",}]*) ]] && echo "${BASH_REMATCH[1]}"; }
case $1 in
dispatch) echo "$began" > "$SHARED/began"; ost ticket move "$OUTSTAFF_TICKET" done ;;
question) timed answer "$OUTSTAFF_QUESTION" Yes. ;;
verbs)
  # The answer to its question brings a second round.
  mkdir "$SHARED/$OUTSTAFF_TICKET" || exec ost ticket move "$OUTSTAFF_TICKET" done
  timed 'ticket show' "$OUTSTAFF_TICKET"
  timed 'note add' "Prices are in cents, says $OUTSTAFF_TICKET."
  note=$(id)
  timed 'note list'
  timed 'note update' "$note" "Prices are in whole cents."
  timed 'note remove' "$(id)"
  timed recall prices
  echo Report > report.txt
  timed 'artifact publish' report.txt
  timed 'artifact show' "$(id)"
  rm report.txt
  timed 'repo checkout'
  timed 'pr checkout' 1
  timed 'worktree add' shop
  timed ask agent2 "Are prices in cents?"
  timed handback silent --done Timed.
  ;;
*) ost ticket move "$OUTSTAFF_TICKET" done ;;
esac
"#;

pub(crate) fn script(site: &Site) -> Value {
    site.write("shared/round.sh", ROUND);
    let part = |when, name| round(when, &[&format!(r#"bash "$SHARED/round.sh" {name}"#)]);
    json!([
        part(json!({ "kind": "question" }), "question"),
        part(json!({ "kind": "assigned", "title": "dispatch" }), "dispatch"),
        part(json!({ "kind": "assigned", "title": "verbs" }), "verbs"),
        part(json!({ "title": "verbs" }), "rest"),
        round(json!({ "title": "held" }), &[&gate("never")]),
        { "steps": [{ "say": "Hello." }] },
    ])
}

pub(crate) async fn time(sheet: &mut Sheet, site: &Site, up: &Up) {
    let office = past::client(up);
    let call = async |name, options| office.run(name, options, None).await.unwrap().data;
    for _ in 0..4 * SAMPLES {
        site.write("shared/began", "");
        let sent = since_epoch();
        call("ticket_create", json!({ "title": "dispatch", "assignee": "agent0" })).await;
        settle(up);
        let began: f64 = site.until("it has begun", || site.read("shared/began").trim().parse().ok());
        sheet.note("dispatch: a ticket, to its first command", (began - sent) * 1000.0);
    }
    for _ in 0..SAMPLES {
        let seen = async {
            let sent = call("chat", json!({ "handle": "agent3", "message": "Hello?" })).await;
            while call("chat", json!({ "handle": "agent3", "history": true, "thread": sent["id"] })).await[0]["seen"]
                != true
            {}
        };
        sheet.time_async("dispatch: a chat message, to its eyes", seen).await;
        settle(up);
    }
    steer(sheet, site);
    site.write("shared/times", "");
    for _ in 0..3 {
        site.file("verbs", "agent0");
        settle(up);
    }
    site.until("all is quiet", || site.is_quiet().then_some(()));
    for line in site.read("shared/times").lines() {
        let [name, from, to] = Vec::from_iter(line.split('|'))[..] else {
            sheet.failures.push(line.to_owned());
            continue;
        };
        sheet.note(name, (to.parse::<f64>().unwrap() - from.parse::<f64>().unwrap()) * 1000.0);
    }
}

/// The commands that need a round to be under way, and a queue behind it.
fn steer(sheet: &mut Sheet, site: &Site) {
    site.write("shared/never.reached", "");
    let tickets = ["held"; 3].map(|title| site.file(title, "agent4"));
    site.until_reached("never", 1);
    let [running, _, last] = site.until("all three are items", || {
        let items = site.ost(&["work"]);
        let held = items.as_array()?.iter().filter(|item| item["title"].as_str().is_some_and(|it| it.contains("held")));
        <[String; 3]>::try_from(Vec::from_iter(held.map(|item| plain(&item["id"])))).ok()
    });
    sheet.time_command("ost work move", &mut site.ost_command(&["work", "move", &last, "next"]));
    sheet.time_command("ost work tell", &mut site.ost_command(&["work", "tell", &running, "Keep it short."]));
    sheet.time_command("ost work stop", &mut site.ost_command(&["work", "stop", &running]));
    for key in tickets {
        site.ost(&["ticket", "move", &key, "canceled"]);
    }
}
