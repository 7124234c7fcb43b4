//! Reaching the office.

use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::protocol::{AgentMessage, AgentToken, OfficeMessage, VERSION, Welcome};
use outstaff_ports::{FrameReceiver, FrameSender, PortError, PortResult, within};

use super::{OfficeClient, frame};
use crate::waiting::{outlast, pauses};

const WELCOME_WAIT: Duration = Duration::from_secs(30);

/// A connection that the office has welcomed.
pub(crate) struct Connection {
    pub(crate) welcome: Welcome,
    pub(crate) sender: FrameSender<AgentMessage>,
    pub(crate) receiver: FrameReceiver<OfficeMessage>,
}

impl OfficeClient {
    /// Tries until the office welcomes or refuses the agent.
    pub(crate) async fn connect(&self) -> Result<Connection, Failure> {
        let attempt = || async {
            let answered = within(&*self.clock, WELCOME_WAIT, self.say_hello()).await;
            answered.unwrap_or_else(|| Err(PortError::Unavailable("The office does not answer.".into())))
        };
        outlast(&*self.clock, attempt).await?
    }

    /// Connects after a pause, so that agents who lost the office together do not come back together.
    pub(crate) async fn reconnect(&self) -> Result<Connection, Failure> {
        self.clock.sleep(pauses().next().unwrap_or_default()).await;
        self.connect().await
    }

    /// The inner error is the office's refusal.
    async fn say_hello(&self) -> PortResult<Result<Connection, Failure>> {
        let (sender, mut receiver) = self.link.connect().await?;
        let token = AgentToken(self.token.expose().to_owned());
        sender.send(frame(0, AgentMessage::Hello { person: self.handle.clone(), token, version: VERSION }));
        match receiver.next().await.map(|frame| frame.message) {
            Some(OfficeMessage::Welcome(welcome)) => Ok(Ok(Connection { welcome, sender, receiver })),
            Some(OfficeMessage::Error(failure)) if failure.code != "unavailable" => Ok(Err(failure)),
            _ => Err(PortError::Unavailable("The office hung up before its welcome.".into())),
        }
    }
}
