//! The file that a model's tool call names. A process of the round reads it, so the sandbox decides what can be read.

use std::path::Path;

use outstaff_core::failure::Failure;
use outstaff_core::permissions::{ToolCall, Verdict};
use outstaff_core::text::first_line;
use outstaff_core::verbs::{FILE_LIMIT, FileContent, OptionKind, VerbSpec};
use outstaff_ports::{Launch, RoundHost};
use serde_json::Value;
use tokio::io::AsyncReadExt;

use super::Host;

/// A pipe or a device might never end.
const READ: &str = r#"test -f "$1" && exec head -c "$2" "$1""#;

impl Host {
    /// Puts a file's content and name in place of its path, if the verb takes a file.
    pub(super) async fn read_named_file(&self, verb: &VerbSpec, options: &mut Value) -> Result<(), Failure> {
        let Some(option) = verb.options.iter().find(|option| option.kind == OptionKind::File) else { return Ok(()) };
        let invalid = |why: &str| {
            let named = options[option.name].as_str().map_or(option.name.into(), |path| first_line(path, 200));
            Failure::new("option.invalid", format!("`{named}` {why}."))
        };
        let path = options[option.name].as_str().map(Path::new).filter(|path| path.is_absolute());
        let path = path.ok_or_else(|| invalid("must be a file's absolute path"))?;
        if let Verdict::Deny { reason, .. } = self.judge(&ToolCall::Read(path.into())) {
            return Err(Failure::new("verb.denied", reason));
        }
        let most = FILE_LIMIT as u64 + 1;
        let args = vec!["-c".into(), READ.into(), "sh".into(), path.into(), most.to_string().into()];
        let (cwd, env) = (self.desk.kit.home.work(), self.desk.kit.launcher.base_env());
        let process = self.processes().launch(Launch { program: "sh".into(), args, cwd, env, merge_output: false });
        let (process, mut content) = (process.await?, Vec::new());
        let read = process.stdout.take(most).read_to_end(&mut content).await;
        match (read, process.exit.await?.success()) {
            (Ok(1..=FILE_LIMIT), true) => {}
            (Ok(0), true) => return Err(invalid("is empty. Put something in it")),
            (Ok(_), true) => return Err(invalid(&format!("is larger than {} MiB. Make it smaller", FILE_LIMIT >> 20))),
            _ => return Err(invalid("is no file that this round can read. Check the path")),
        }
        let name = Value::from(path.file_name().map(|name| name.to_string_lossy()));
        if options["name"].is_null() {
            options["name"] = name;
        }
        options[option.name] = FileContent(content).encoded().into();
        Ok(())
    }
}
