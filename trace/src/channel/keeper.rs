//! The keeper: a small process that is the parent of each analyzer, so that the JVM need not be.
//!
//! Only a parent can learn how a process ended, reap it, and kill it with no risk that its id has been reused. The
//! keeper's standard input is a socket. The agent sends an [`Invitation`] to start an analyzer, and one byte to end it.
//! Each gets a line in reply: why it could not be started, if so, and how it ended. The keeper ends with the JVM.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::net::SendFlags;

use super::{Invitation, inherit, is_hung_up};

/// The subcommand of `hangproof` that calls [`keep`].
pub const KEEP_COMMAND: &str = "keep";
const REPLY_LIMIT: Duration = Duration::from_secs(10);
const LONGEST_REPLY: u64 = 4096;

/// The agent's side.
pub struct KeeperEnd(UnixStream);

impl KeeperEnd {
    /// Drop `keeper` once it is spawned, or its copy of the socket hides the keeper's death.
    pub fn create(keeper: &mut Command) -> io::Result<KeeperEnd> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(REPLY_LIMIT))?;
        keeper.stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        Ok(KeeperEnd(ours))
    }

    /// Gives the reason if the keeper could not start the analyzer.
    pub fn start_analyzer(&self, invitation: Invitation) -> io::Result<Option<String>> {
        let reply = self.reply_to(invitation.send(&self.0))?;
        Ok(Some(reply).filter(|reason| !reason.is_empty()))
    }

    /// Kills the analyzer if it is still there, and gives its status.
    pub fn end_analyzer(&self) -> io::Result<String> {
        self.reply_to(rustix::net::send(&self.0, &[0], SendFlags::NOSIGNAL).map(drop).map_err(Into::into))
    }

    pub fn is_closed(&self) -> bool {
        is_hung_up(&self.0)
    }

    /// Makes the keeper end.
    pub fn close(&self) {
        // This fails only if it is closed already.
        let _ = self.0.shutdown(Shutdown::Both);
    }

    /// After a failure a late reply could be taken for the next, so the keeper is dismissed.
    fn reply_to(&self, sent: io::Result<()>) -> io::Result<String> {
        let mut line = String::new();
        let read = sent.and_then(|()| BufReader::new((&self.0).take(LONGEST_REPLY)).read_line(&mut line));
        let reply = read.and_then(|_| line.strip_suffix('\n').ok_or_else(|| io::ErrorKind::UnexpectedEof.into()));
        reply.map(str::to_owned).inspect_err(|_| self.close())
    }
}

/// The keeper's side. It returns when the JVM has ended, or has no more use for it.
pub fn keep(analyzer: impl Fn() -> Command) -> io::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    inherit::let_go_of_descriptors()?;
    inherit::reset_signals();
    while let Ok(invitation) = Invitation::receive(&socket) {
        let mut command = analyzer();
        invitation.pass_to(&mut command);
        inherit::end_with_parent(&mut command);
        let spawned = command.spawn();
        drop(command);
        // If a write or a read fails, the JVM is gone, and the next invitation does not come.
        let _ = match spawned {
            Err(error) => writeln!(socket, "{error}"),
            Ok(mut child) => {
                let _ = writeln!(socket).and_then(|()| socket.read_exact(&mut [0]));
                child.kill()?;
                writeln!(socket, "{}", child.wait()?)
            }
        };
    }
    Ok(())
}
