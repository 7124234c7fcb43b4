//! Following one round's steps.

use std::io::Write;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::permissions::ToolCall;
use outstaff_core::spend::{Tally, at_list_price};
use outstaff_core::text::first_line;
use outstaff_core::work::ModelUsage;
use outstaff_driver::{call_tool, permit, read_tail, report_call, report_return, report_words, write_for_round};
use outstaff_ports::{
    Launch, Process, RoundHost, RuntimeEvent, Session, SessionSpec, Stop, Turn, TurnEnd, TurnPurpose, TurnResult,
};

use crate::script::{Call, Step};

const STEP_NAME_CHARS: usize = 80;

pub(crate) struct ScriptSession {
    /// Empty once they have run.
    steps: Vec<Step>,
    message: String,
    /// What the turn under way pretends to have used.
    usage: Vec<ModelUsage>,
    spec: SessionSpec,
    host: Arc<dyn RoundHost>,
}

impl ScriptSession {
    pub(crate) fn new(steps: Vec<Step>, spec: SessionSpec, host: Arc<dyn RoundHost>) -> Self {
        Self { steps, message: String::new(), usage: Vec::new(), spec, host }
    }

    async fn follow(&mut self, turn: Turn, stop: &Stop) -> Result<(), String> {
        if turn.purpose != TurnPurpose::Work || self.steps.is_empty() {
            return Ok(());
        }
        let prompt_file = self.spec.temp_dir.join("prompt.md");
        let unwritten = |error| format!("Could not write the prompt to {}: {error}.", prompt_file.display());
        let mut prompt = write_for_round(&prompt_file, &turn.prompt).map_err(unwritten)?;
        self.spec.env.insert("OUTSTAFF_PROMPT_FILE".into(), prompt_file.clone().into());
        let host = self.host.clone();
        let pass_messages_on = async {
            loop {
                if let Err(error) = prompt.write_all(format!("\n{}\n", host.next_message().await).as_bytes()) {
                    return Err(unwritten(error));
                }
            }
        };
        tokio::select! { biased; failed = pass_messages_on => failed, ended = self.take_steps(stop) => ended }
    }

    async fn take_steps(&mut self, stop: &Stop) -> Result<(), String> {
        for (number, step) in (1..).zip(std::mem::take(&mut self.steps)) {
            match step {
                _ if stop.is_raised() => break,
                Step::Say(text) => {
                    report_words(&*self.host, &text);
                    self.message = text;
                }
                Step::Spend(spend) => self.spend(at_list_price(spend.into())),
                Step::Call(Call { tool: name, with }) => {
                    let called = match self.spec.tools.iter().find(|tool| tool.name == name) {
                        Some(tool) => call_tool(self.host.clone(), tool.clone(), with.into_iter().collect()).await,
                        None => Err("The round has no such tool.".to_owned()),
                    };
                    called.map_err(|why| format!("Step {number} of the script, `{name}`, failed. {why}"))?;
                }
                Step::Run(line) => self.run(&line).await.map_err(|why| {
                    format!("Step {number} of the script, `{}`, failed. {why}", first_line(&line, STEP_NAME_CHARS))
                })?,
            }
        }
        Ok(())
    }

    fn spend(&mut self, used: ModelUsage) {
        let tally = Tally::from(&used);
        report_call(&*self.host, "spend", &format!("{} tokens, {} (made up)", tally.tokens(), tally.cost()));
        self.usage.push(used);
        self.host.report(RuntimeEvent::Spent(self.usage.clone()));
    }

    async fn run(&self, line: &str) -> Result<(), String> {
        let (host, cwd) = (&*self.host, self.spec.item_dir.clone());
        report_call(host, "run", line);
        permit(host, &ToolCall::Shell { line: line.into(), cwd: cwd.clone() })?;
        let (args, env) = (vec!["-c".into(), line.into()], self.spec.env.clone());
        let launch = Launch { program: "/bin/sh".into(), args, cwd, env, merge_output: true };
        let Process { stdin, stdout, exit, .. } =
            host.processes().launch(launch).await.map_err(|error| error.to_string())?;
        drop(stdin);
        let output = read_tail(stdout).await;
        let status = exit.await.map_err(|error| error.to_string())?;
        report_return(host, status.success(), &output);
        match output.as_str() {
            _ if status.success() => Ok(()),
            "" => Err(format!("It printed nothing ({status}).")),
            _ => Err(format!("Its output ends ({status}):\n{output}")),
        }
    }
}

#[async_trait]
impl Session for ScriptSession {
    async fn turn(&mut self, turn: Turn, stop: Stop) -> TurnResult {
        let end = match stop.unless_raised(self.follow(turn, &stop)).await {
            Some(followed) if !stop.is_raised() => followed.map_or_else(TurnEnd::Failed, |()| TurnEnd::Finished),
            _ => {
                self.host.processes().end().await;
                TurnEnd::Interrupted
            }
        };
        TurnResult { end, message: self.message.clone(), usage: std::mem::take(&mut self.usage) }
    }

    async fn close(&mut self) {}
}
