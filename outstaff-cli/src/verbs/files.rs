//! The files that a verb's command line names. This process reads and writes them, so it is done with the caller's
//! own rights, and inside the sandbox when the caller is a round.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use clap::builder::Resettable;
use clap::{Arg, ArgMatches, Command, value_parser};
use outstaff_core::failure::Failure;
use outstaff_core::text::as_typed;
use outstaff_core::verbs::{Answer, FILE_LIMIT, OptionKind, TEXT_LIMIT, VerbSpec};
use outstaff_ports::read_text;
use serde_json::{Map, Value};

use crate::output::cannot;

const BODY_FILE: &str = "body-file";
const OUTPUT: &str = "output";

pub(super) struct Files {
    body: Option<PathBuf>,
    /// The option that takes a file's content, and the file.
    content: Option<(&'static str, PathBuf)>,
    output: Option<PathBuf>,
}

impl Files {
    /// Adds the options that only the command line has.
    pub(super) fn add_to(mut command: Command, verb: &VerbSpec) -> Command {
        let path = |name| {
            Arg::new(name)
                .long(name)
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .help_heading(Resettable::Reset)
        };
        if let Some(body) = verb.options.iter().find(|option| option.name == "body") {
            let help = "Read the body from this file, or with `-` from standard input";
            command = command.arg(path(BODY_FILE).help(help).conflicts_with(body.name));
        }
        if matches!(verb.name, "ticket_attachment" | "artifact_show") {
            command = command.arg(path(OUTPUT).help("Save it as this new file"));
        }
        command
    }

    pub(super) fn named_in(matches: &ArgMatches, verb: &VerbSpec) -> Self {
        let path = |name| matches.try_get_one::<PathBuf>(name).ok().flatten().cloned();
        let file = verb.options.iter().find(|option| option.kind == OptionKind::File);
        Self {
            body: path(BODY_FILE),
            content: file.and_then(|option| Some((option.name, path(option.name)?))),
            output: path(OUTPUT),
        }
    }

    pub(super) fn read_into(&self, options: &mut Map<String, Value>) -> Result<(), Failure> {
        if let Some(path) = &self.body {
            let unreadable = |why| Failure::new("option.invalid", format!("Could not read {}: {why}", path.display()));
            let text = read_text(&*read(path, TEXT_LIMIT)?, TEXT_LIMIT).map_err(unreadable)?;
            options.insert("body".to_owned(), as_typed(&text).into());
        }
        if let Some((option, path)) = &self.content {
            options.insert((*option).to_owned(), BASE64_STANDARD.encode(read(path, FILE_LIMIT)?).into());
            let name = path.file_name().filter(|&name| name != "-").map(|name| name.to_string_lossy());
            options.entry("name").or_insert(name.into());
        }
        Ok(())
    }

    /// Saves the file in the answer where `--output` says, if it is given.
    pub(super) fn save(&self, mut answer: Answer) -> Result<Answer, Failure> {
        let Some(path) = &self.output else { return Ok(answer) };
        let content = answer.data.as_object_mut().and_then(|data| data.remove("content")).unwrap_or_default();
        let content = BASE64_STANDARD.decode(content.as_str().unwrap_or_default()).map_err(io::Error::other);
        let saved = content.and_then(|content| File::create_new(path)?.write_all(&content));
        saved.map_err(cannot(
            format!("write {}", path.display()),
            "Name a new file, in a folder that you may write to.",
        ))?;
        Ok(Answer { text: format!("Saved as {}.", path.display()), ..answer })
    }
}

fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let mut take = |source: &mut dyn Read| source.take(limit as u64 + 1).read_to_end(&mut bytes);
    let read = if path == "-" { take(&mut io::stdin()) } else { File::open(path).and_then(|mut file| take(&mut file)) };
    let problem = match read.map_err(cannot(format!("read {}", path.display()), "Check the path."))? {
        0 => "is empty. Put something in it".to_owned(),
        size if size > limit => format!("is larger than {} MiB. Make it smaller, or link to it", limit >> 20),
        _ => return Ok(bytes),
    };
    Err(Failure::new("option.invalid", format!("{} {problem}.", path.display())))
}
