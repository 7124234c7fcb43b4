//! What a launcher and its keeper say to each other.
//!
//! For each group the launcher passes a [`Charge`] over the keeper's standard input.
//! For each program it passes four descriptors over the group's control socket: the program's standard streams,
//! and a socket of its own. On that one it writes an [`Order`] and reads two [`Report`]s, a line each.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::UnixStream;

use crate::sandbox::Rules;
use crate::users::User;

/// A group's control socket; its lock file, already locked; and a [`Line`] that brings that file's path and takes
/// [`Report::Free`].
pub(crate) type Charge = [OwnedFd; 3];

/// Standard input, output and error, and the keeper's end of the program's [`Line`].
pub(crate) type Descriptors = [OwnedFd; 4];

const DESCRIPTOR_SPACE: usize = rustix::cmsg_space!(ScmRights(4));

/// A program to start. It travels here, not in the keeper's own arguments and variables, where `LD_PRELOAD` and the
/// like would act on the keeper.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) cwd: OsString,
    pub(crate) env: Vec<(OsString, OsString)>,
    /// `None` when the sandbox is off.
    pub(crate) rules: Option<Rules>,
    /// Whom it runs as, if not as the keeper's user.
    pub(crate) user: Option<User>,
}

/// What became of an order, or of a charge.
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    Started {
        pid: i32,
    },
    NotStarted {
        reason: String,
    },
    Exited {
        wait_status: i32,
    },
    /// Nothing is left of the group, and the keeper takes another.
    Free,
}

/// The socket for one program's order and reports.
pub(crate) struct Line(BufReader<UnixStream>);

impl Line {
    pub(crate) fn new(socket: OwnedFd) -> io::Result<Self> {
        Ok(Self(BufReader::new(register(socket)?)))
    }

    pub(crate) async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.write_all(&line).await
    }

    pub(crate) async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = Vec::new();
        self.0.read_until(b'\n', &mut line).await?;
        Ok(serde_json::from_slice(&line)?)
    }
}

/// Hands a Unix socket to tokio. Fails, having changed nothing, if it is not one.
pub(crate) fn register(socket: OwnedFd) -> io::Result<UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(socket);
    socket.local_addr()?;
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

pub(crate) fn socket_pair() -> io::Result<(OwnedFd, OwnedFd)> {
    let (one, other) = std::os::unix::net::UnixStream::pair()?;
    Ok((one.into(), other.into()))
}

pub(crate) fn pass<const N: usize>(socket: impl AsFd, descriptors: &[OwnedFd; N]) -> io::Result<()> {
    let borrowed = descriptors.each_ref().map(AsFd::as_fd);
    let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(&borrowed));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut rights, SendFlags::empty())?;
    Ok(())
}

pub(crate) async fn send_descriptors(control: &UnixStream, descriptors: Descriptors) -> io::Result<()> {
    control.async_io(Interest::WRITABLE, || pass(control, &descriptors)).await
}

/// The next descriptors that are passed. Fails once the launcher has closed the socket. Safe to cancel.
pub(crate) async fn receive_descriptors<const N: usize>(control: &UnixStream) -> io::Result<[OwnedFd; N]> {
    let receive = || {
        let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
        let mut rights = RecvAncillaryBuffer::new(&mut space);
        recvmsg(control, &mut [IoSliceMut::new(&mut [0])], &mut rights, RecvFlags::empty())?;
        let received = match rights.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(received)) => received.collect(),
            _ => Vec::new(),
        };
        received.iter().try_for_each(|descriptor| fcntl_setfd(descriptor, FdFlags::CLOEXEC))?;
        received.try_into().map_err(|_| io::ErrorKind::UnexpectedEof.into())
    };
    control.async_io(Interest::READABLE, receive).await
}
