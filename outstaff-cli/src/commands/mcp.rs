//! `ost mcp`: the humans' verbs, and the office's answers, as tools for a human's own assistant.

use std::io::{BufRead, Read};

use outstaff_adapters::mcp;
use outstaff_core::failure::Failure;
use outstaff_core::limits::{MCP_REQUEST_BYTES, in_units};
use outstaff_core::permissions::ToolCall;
use outstaff_core::verbs::{self, Answer, Audience, OptionKind, VerbSpec};
use outstaff_ports::{Tool, VerbRunner};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{explain, status, work};
use crate::args::{ExplainOptions, Globals, WorkAction};
use crate::output::{Outcome, cannot, json_line, write_out};
use crate::state::StateDir;

/// Serves until its input ends. The office is looked for at each call, so it may start later or restart.
pub(crate) fn serve(globals: &Globals) -> Result<Outcome, Failure> {
    if crate::verbs::this_round().is_some() {
        return Err(Failure::new("mcp.in_round", "`ost mcp` acts as a human. A round has the verbs as tools already."));
    }
    let (tools, mut input) = (tools(), std::io::stdin().lock());
    let unreadable = || cannot("read a request", "Let an MCP client start this command.");
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MCP_REQUEST_BYTES as u64).read_until(b'\n', &mut line).map_err(unreadable())? == 0 {
            return Ok(Outcome::Nothing);
        }
        let answer = if line.len() == MCP_REQUEST_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n').map_err(unreadable())?;
            Some(mcp::unreadable(&format!("A request has at most {}.", in_units(MCP_REQUEST_BYTES))))
        } else if line.trim_ascii().is_empty() {
            None
        } else {
            let call = |tool: Tool, options| async move {
                let answer = run(globals, &tool.name, options).await.map_err(|failure| failure.message)?;
                Ok(mcp::in_words(&answer))
            };
            match serde_json::from_slice(&line) {
                Ok(message) => crate::on_this_thread(async { Ok(mcp::answer(message, &tools, call).await) })?,
                Err(error) => Some(mcp::unreadable(&format!("That is not JSON: {error}."))),
            }
        };
        if answer.is_some_and(|answer| !write_out(&json_line(&answer))) {
            return Ok(Outcome::Nothing);
        }
    }
}

fn tools() -> Vec<Tool> {
    // An assistant could name any file of the human's.
    let takes_file = |verb: &VerbSpec| verb.options.iter().any(|option| option.kind == OptionKind::File);
    let verbs = verbs::ALL.iter().filter(|verb| verb.audience != Audience::Round && !takes_file(verb));
    let tool = |name: &str, about: &str, properties: Value, required: &[&str]| Tool {
        name: name.into(),
        about: about.into(),
        schema: json!({ "type": "object", "properties": properties, "required": required }),
        call: ToolCall::Other(name.into()),
    };
    let text = |about: &str| json!({ "type": "string", "description": about });
    let item = text("A work item, such as w12.");
    let what = text("An event's id, a ticket's key, or a pull request as `repo#4`. Without it, the latest events.");
    let own = [
        tool("status", "Shows who is on what, and what waits for a human.", json!({}), &[]),
        tool("explain", "Says why an agent did, or did not, react.", json!({ "what": what }), &[]),
        tool("work_show", "Shows a work item with its runs and its journal.", json!({ "item": item }), &["item"]),
        tool("work_stop", "Stops a round. It keeps its work.", json!({ "item": item }), &["item"]),
        tool(
            "work_tell",
            "Sends a round a message. An item that is stopped or blocked goes on with it.",
            json!({ "item": item, "text": { "type": "string" } }),
            &["item", "text"],
        ),
    ];
    verbs.map(Tool::from).chain(own).collect()
}

async fn run(globals: &Globals, name: &str, options: Value) -> Result<Answer, Failure> {
    let item = || option(&options, "item");
    let outcome = match name {
        "status" => status::status(globals).await,
        "explain" => explain::explain(globals, ExplainOptions { what: option(&options, "what")?, recent: None }).await,
        "work_show" => work::run(globals, WorkAction::Show { item: parsed(item()?)? }).await,
        "work_stop" => work::run(globals, WorkAction::Stop { item: parsed(item()?)? }).await,
        "work_tell" => {
            work::run(globals, WorkAction::Tell { item: parsed(item()?)?, text: option(&options, "text")? }).await
        }
        verb => return StateDir::find(globals)?.office()?.run(verb, options, globals.acting_as.clone()).await,
    };
    Ok(match outcome? {
        Outcome::Answer(answer) | Outcome::Verdict { answer, .. } => answer,
        Outcome::Nothing => Answer::default(),
    })
}

fn option<T: DeserializeOwned>(options: &Value, name: &str) -> Result<T, Failure> {
    T::deserialize(&options[name]).map_err(|_| Failure::new("option.invalid", format!("Give `{name}` as text.")))
}

fn parsed(item: String) -> Result<outstaff_core::ids::ItemId, Failure> {
    item.parse().map_err(|_| Failure::new("option.invalid", "`item` must be a work item, such as w12."))
}
