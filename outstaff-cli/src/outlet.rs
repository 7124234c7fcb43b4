//! Output that cannot hold the office up, whoever stops reading it.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use outstaff_core::failure::Failure;
use serde_json::{Map, Value};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::{LookupSpan, Scope};
use tracing_subscriber::util::SubscriberInitExt;

/// How many lines wait for a slow reader before further ones are dropped.
const BACKLOG: usize = 4096;

const FLUSH_WITHIN: Duration = Duration::from_secs(1);

enum Piece {
    Text(Vec<u8>),
    Flush(SyncSender<()>),
}

/// Writes to a stream from a thread of its own.
#[derive(Clone)]
pub(crate) struct Outlet(SyncSender<Piece>);

impl Outlet {
    pub(crate) fn to(mut stream: impl Write + Send + 'static) -> Self {
        let (sender, pieces) = sync_channel(BACKLOG);
        std::thread::spawn(move || {
            for piece in pieces {
                match piece {
                    Piece::Text(bytes) => stream.write_all(&bytes).and_then(|()| stream.flush()).unwrap_or(()),
                    Piece::Flush(done) => done.send(()).unwrap_or(()),
                }
            }
        });
        Self(sender)
    }

    pub(crate) fn line(&self, text: impl Into<String>) {
        self.0.try_send(Piece::Text((text.into() + "\n").into())).ok();
    }

    /// Waits a moment for what was written to go out.
    pub(crate) fn drain(&self) {
        let (done, flushed) = sync_channel(1);
        if self.0.try_send(Piece::Flush(done)).is_ok() {
            flushed.recv_timeout(FLUSH_WITHIN).ok();
        }
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_send(Piece::Text(bytes.to_vec())).ok();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Sends log lines to standard error: from `OUTSTAFF_LOG_LEVEL` up, or else from `quietest`. A terminal, which shows
/// the happenings anyway, gets only warnings and errors.
pub(crate) fn start_logging(quietest: Level) -> Result<Outlet, Failure> {
    let ours = logged(if io::stderr().is_terminal() { Level::WARN } else { quietest })?;
    let outlet = Outlet::to(io::stderr());
    let writer = outlet.clone();
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(move || writer.clone());
    tracing_subscriber::registry().with(lines).with(ours).try_init().ok();
    Ok(outlet)
}

/// Sends log lines to standard output, a JSON object each.
pub(crate) fn start_json_logging() -> Result<Outlet, Failure> {
    let (ours, outlet) = (logged(Level::INFO)?, Outlet::to(io::stdout()));
    let writer = outlet.clone();
    let lines = tracing_subscriber::fmt::layer().fmt_fields(JsonFields::new()).event_format(JsonLine);
    tracing_subscriber::registry().with(lines.with_writer(move || writer.clone())).with(ours).try_init().ok();
    Ok(outlet)
}

fn logged(usual: Level) -> Result<Targets, Failure> {
    let level = match std::env::var("OUTSTAFF_LOG_LEVEL").unwrap_or_default().as_str() {
        "" => usual,
        word => word.parse().map_err(|_| {
            Failure::new(
                "env.log_level",
                format!("OUTSTAFF_LOG_LEVEL is `{word}`. Set it to debug, info, warn or error."),
            )
        })?,
    };
    Ok(Targets::new().with_target("outstaff", level).with_default(Level::ERROR))
}

/// `time`, `level` and `message`, beside the fields of the event and of the spans that it is in.
struct JsonLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, JsonFields> for JsonLine {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let fields = |text: &str| serde_json::from_str::<Map<String, Value>>(text).unwrap_or_default();
        let (mut line, mut own) = (Map::new(), String::new());
        for span in context.event_scope().into_iter().flat_map(Scope::from_root) {
            line.extend(span.extensions().get::<FormattedFields<JsonFields>>().into_iter().flat_map(|it| fields(it)));
        }
        context.field_format().format_fields(Writer::new(&mut own), event)?;
        line.extend(fields(&own));
        line.insert("time".into(), format!("{:.3}", jiff::Timestamp::now()).into());
        line.insert("level".into(), event.metadata().level().as_str().to_ascii_lowercase().into());
        writeln!(out, "{}", Value::Object(line))
    }
}
