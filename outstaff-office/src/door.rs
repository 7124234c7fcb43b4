//! Where agents connect: who they are is checked here, and whether they are still there.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::office::{ConnectionId, Input, Office as Mind};
use outstaff_core::protocol::{AgentMessage, Frame, OfficeMessage, SILENT_BEATS, VERSION};
use outstaff_ports::{AgentEnd, FrameReceiver, OfficeEnd, OfficeLink, PortError, PortResult, connection};

use crate::Office;
use crate::builder::Shared;
use crate::errands::Errands;
use crate::turns::Mail;

/// How long a new connection has to say hello.
const HELLO_WITHIN: Duration = Duration::from_secs(10);

#[async_trait]
impl OfficeLink for Office {
    async fn connect(&self) -> PortResult<AgentEnd> {
        if self.0.mailbox.is_closed() {
            return Err(PortError::Unavailable("The office has stopped.".into()));
        }
        let (theirs, ours) = connection();
        let office = self.0.clone();
        tokio::spawn(async move { office.serve(ours).await });
        Ok(theirs)
    }
}

impl Shared {
    async fn serve(self: &Arc<Self>, (sender, mut frames): OfficeEnd) {
        let connection = ConnectionId(self.connections.fetch_add(1, Ordering::Relaxed));
        let Some(hello) = self.next_frame(&mut frames, HELLO_WITHIN).await else { return };
        let person = match self.identify(hello.message) {
            Ok(person) => person,
            Err(refusal) => {
                tracing::warn!("agent connection: refused: {}", refusal.code);
                return sender.send(Frame {
                    id: "o0".into(),
                    reply_to: Some(hello.id),
                    message: OfficeMessage::Error(refusal),
                });
            }
        };
        // It fails only once the office has stopped, which closes the connection too.
        let post = |mail| self.mailbox.send(mail).ok();
        post(Mail::Attach(connection, sender));
        post(Mail::Input(Input::Connected { person: person.clone(), connection, hello: hello.id }));
        let silence = Mind::heartbeat_interval(&self.terms().team) * SILENT_BEATS;
        let mut errands = Errands::new(self.clone(), person.clone(), connection);
        while let Some(Frame { id, message, .. }) = self.next_frame(&mut frames, silence).await {
            if let Some(message) = errands.take(&id, message) {
                post(Mail::Input(Input::Said { person: person.clone(), connection, frame: id, message }));
            }
        }
        post(Mail::Input(Input::Disconnected { person, connection }));
    }

    async fn next_frame(
        &self,
        frames: &mut FrameReceiver<AgentMessage>,
        within: Duration,
    ) -> Option<Frame<AgentMessage>> {
        tokio::select! {
            biased;
            frame = frames.next() => frame,
            () = self.mailbox.closed() => None,
            () = self.clock.sleep(within) => None,
        }
    }

    fn identify(&self, first: AgentMessage) -> Result<Handle, Failure> {
        let AgentMessage::Hello { person, token, version } = first else {
            return Err(Failure::new("protocol.no_hello", "The first frame of a connection must be `hello`."));
        };
        if version != VERSION {
            let message = format!(
                "The agent speaks version {version} of the protocol and the office {VERSION}. Run the same release of both."
            );
            return Err(Failure::new("protocol.version", message));
        }
        if !self.terms().admits(&person, &token.0) {
            return Err(Failure::new(
                "protocol.unauthorized",
                "The office has no agent with that handle and token. Check both.",
            ));
        }
        Ok(person)
    }
}
