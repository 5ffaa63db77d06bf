//! The link between the agent and the analyzer: two byte rings in one anonymous file.
//!
//! The analyzer inherits that file as its standard input, and a socket as its standard output. Nothing is sent on the
//! socket: it is the lifeline, whose closing tells each side that the other has died. A message is its length and its
//! postcard bytes, and may be larger than a ring. Neither side trusts what it finds in the shared memory.

mod handover;
mod inherit;
mod keeper;
mod ring;
#[cfg(test)]
mod tests;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::event::{Command, Event};
pub use keeper::{KEEP_COMMAND, KeeperEnd, keep};
use ring::{Direction, Memory, Ring};

const LENGTH_SIZE: usize = size_of::<u32>();
/// Bounds what a broken analyzer can make the JVM allocate.
const COMMAND_LIMIT: usize = 32 << 20;
const EVENT_LIMIT: usize = 1 << 30;
/// How often a side that waits looks at the lifeline.
const LIFELINE_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
pub enum ChannelError {
    #[error("the other process has ended")]
    Closed,
    #[error("the other process did not respond in time")]
    TimedOut,
    #[error("the shared memory holds a malformed message")]
    Malformed,
    #[error("a message of {0} bytes is over the limit")]
    TooLarge(usize),
    #[error("this process was not started by a hangproof agent of the same version")]
    NotInherited,
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct AgentEnd(End);

pub struct AnalyzerEnd {
    end: End,
    /// How long it waits for the agent each time, if not for ever.
    pub patience: Option<Duration>,
}

/// The descriptors from which an [`AnalyzerEnd`] is made.
pub struct Invitation {
    pub memory: OwnedFd,
    pub lifeline: OwnedFd,
}

impl Invitation {
    /// Puts the descriptors where [`AnalyzerEnd::inherited`] finds them. Drop `command` once it is spawned, or its
    /// copy of the lifeline hides the analyzer's death.
    pub fn pass_to(self, command: &mut process::Command) {
        command.stdin(self.memory).stdout(self.lifeline);
    }
}

impl AgentEnd {
    pub fn create() -> Result<(AgentEnd, Invitation), ChannelError> {
        let (memory, descriptor) = Memory::create()?;
        let (ours, theirs) = UnixStream::pair()?;
        let end = End::new(memory, Direction::Events, Direction::Commands, ours.into());
        Ok((AgentEnd(end), Invitation { memory: descriptor, lifeline: theirs.into() }))
    }

    /// After any error the message may be half sent, and the channel is of no more use.
    pub fn send(&mut self, event: &Event, deadline: Instant) -> Result<(), ChannelError> {
        self.0.send(event, EVENT_LIMIT, Some(deadline))
    }

    pub fn is_closed(&self) -> bool {
        self.0.check_lifeline().is_err()
    }

    /// May be called again after `TimedOut`: the part of a message that has arrived is kept.
    pub fn receive(&mut self, deadline: Instant) -> Result<Command, ChannelError> {
        self.0.receive(COMMAND_LIMIT, Some(deadline))
    }
}

impl AnalyzerEnd {
    /// Takes over the channel that the agent gave this process, and closes every other inherited descriptor but
    /// standard error, where standard output then goes too. From now on the process exits soon after the JVM does,
    /// whatever it is busy with.
    pub fn inherited() -> Result<AnalyzerEnd, ChannelError> {
        let invitation = inherit::invitation()?;
        let lifeline = invitation.lifeline.try_clone()?;
        let end = AnalyzerEnd::accept(invitation)?;
        inherit::let_go_of_descriptors()?;
        inherit::guard_files();
        inherit::exit_when_closed(lifeline)?;
        Ok(end)
    }

    /// Joins a channel and leaves the process as it is.
    pub fn accept(invitation: Invitation) -> Result<AnalyzerEnd, ChannelError> {
        let memory = Memory::open(&invitation.memory)?;
        let end = End::new(memory, Direction::Commands, Direction::Events, invitation.lifeline);
        Ok(AnalyzerEnd { end, patience: None })
    }

    /// Blocks until there is an event, or gives `Closed` once the JVM is gone.
    pub fn receive(&mut self) -> Result<Event, ChannelError> {
        self.end.receive(EVENT_LIMIT, self.deadline())
    }

    pub fn send(&mut self, command: &Command) -> Result<(), ChannelError> {
        self.end.send(command, COMMAND_LIMIT, self.deadline())
    }

    fn deadline(&self) -> Option<Instant> {
        self.patience.map(|patience| Instant::now() + patience)
    }
}

struct End {
    outgoing: Ring,
    incoming: Ring,
    lifeline: OwnedFd,
    /// What has arrived of the next message.
    partial: Vec<u8>,
}

impl End {
    fn new(memory: Memory, outgoing: Direction, incoming: Direction, lifeline: OwnedFd) -> End {
        let memory = Arc::new(memory);
        let (outgoing, incoming) = (Ring::new(memory.clone(), outgoing), Ring::new(memory, incoming));
        End { outgoing, incoming, lifeline, partial: Vec::new() }
    }

    fn send(&mut self, message: &impl Serialize, limit: usize, deadline: Option<Instant>) -> Result<(), ChannelError> {
        let mut frame = Vec::with_capacity(256);
        frame.extend([0; LENGTH_SIZE]);
        let mut frame = postcard::to_extend(message, frame).map_err(|_| ChannelError::Malformed)?;
        let length = frame.len() - LENGTH_SIZE;
        if length > limit {
            return Err(ChannelError::TooLarge(length));
        }
        frame[..LENGTH_SIZE].copy_from_slice(&(length as u32).to_le_bytes());
        let mut rest = &frame[..];
        loop {
            rest = &rest[self.outgoing.write(rest)?..];
            if rest.is_empty() {
                return Ok(());
            }
            if !self.outgoing.wait_for_room(next_wait(deadline)?) {
                self.check_lifeline()?;
            }
        }
    }

    fn receive<T: DeserializeOwned>(&mut self, limit: usize, deadline: Option<Instant>) -> Result<T, ChannelError> {
        self.fill(LENGTH_SIZE, deadline)?;
        let length = self.partial.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes)) as usize;
        if length > limit {
            return Err(ChannelError::TooLarge(length));
        }
        self.fill(LENGTH_SIZE + length, deadline)?;
        let message = postcard::from_bytes(&self.partial[LENGTH_SIZE..]).map_err(|_| ChannelError::Malformed);
        self.partial.clear();
        self.partial.shrink_to(ring::CAPACITY);
        message
    }

    fn fill(&mut self, size: usize, deadline: Option<Instant>) -> Result<(), ChannelError> {
        while self.partial.len() < size {
            let missing = size - self.partial.len();
            if self.incoming.read(&mut self.partial, missing)? == 0
                && !self.incoming.wait_for_bytes(next_wait(deadline)?)
            {
                self.check_lifeline()?;
            }
        }
        Ok(())
    }

    fn check_lifeline(&self) -> Result<(), ChannelError> {
        if is_hung_up(&self.lifeline) { Err(ChannelError::Closed) } else { Ok(()) }
    }
}

fn is_hung_up(socket: &impl AsFd) -> bool {
    rustix::event::poll(&mut [PollFd::new(socket, PollFlags::empty())], Some(&Timespec::default())) == Ok(1)
}

fn next_wait(deadline: Option<Instant>) -> Result<Duration, ChannelError> {
    let Some(deadline) = deadline else { return Ok(LIFELINE_INTERVAL) };
    let left = deadline.checked_duration_since(Instant::now()).ok_or(ChannelError::TimedOut)?;
    Ok(left.min(LIFELINE_INTERVAL))
}
