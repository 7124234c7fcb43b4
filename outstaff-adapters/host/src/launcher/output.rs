//! A program's output, which ends when the program does.

use std::io::{self, PipeReader};

use outstaff_ports::Stop;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, copy, duplex, sink};
use tokio::net::unix::pipe::Receiver;

const CHUNK_BYTES: usize = 16 << 10;

/// All that is written to the pipe until `exited` is raised.
pub(super) fn until_exit(pipe: PipeReader, exited: Stop) -> io::Result<DuplexStream> {
    let (output, reader) = duplex(4 * CHUNK_BYTES);
    tokio::spawn(relay(Receiver::from_owned_fd(pipe.into())?, reader, exited));
    Ok(output)
}

async fn relay(mut pipe: Receiver, mut reader: DuplexStream, exited: Stop) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    while !exited.is_raised() {
        chunk.clear();
        if exited.unless_raised(pipe.read_buf(&mut chunk)).await.transpose()? == Some(0) {
            return Ok(());
        }
        // Output that nobody wants is dropped.
        let _ = reader.write_all(&chunk).await;
    }
    let unread = rustix::io::ioctl_fionread(&pipe)?;
    let _ = copy(&mut (&mut pipe).take(unread), &mut reader).await;
    drop(reader);
    // A server left in the background must neither block on a full pipe nor die of a closed one.
    copy(&mut pipe, &mut sink()).await.map(drop)
}
