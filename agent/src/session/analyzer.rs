//! The analyzer process, as the agent sees it: it may be missing, die or stall at any moment.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{env, thread};

use hangproof_trace::channel::{AgentEnd, ChannelError};
use hangproof_trace::event::{Command, Event};

use super::keeper::{self, Keeper};
use crate::jvm::{Failure, Result};
use crate::life;

const STALL_LIMIT: Duration = Duration::from_secs(30);
/// Replaces [`STALL_LIMIT`], in milliseconds.
const STALL_LIMIT_VARIABLE: &str = "HANGPROOF_STALL_MILLIS";
const STALLS_PER_CHECK: u32 = 4;
/// How soon a wait notices that the JVM is exiting.
const DEATH_INTERVAL: Duration = Duration::from_millis(20);

pub struct Analyzer {
    /// It kills and reaps the analyzer when this is dropped. `hangproof attach` has none.
    keeper: Option<Rc<Keeper>>,
    channel: AgentEnd,
    stall_limit: Duration,
}

impl Analyzer {
    pub fn start(keeper: Rc<Keeper>) -> Result<Analyzer> {
        let (channel, invitation) =
            AgentEnd::create().map_err(|error| Failure(format!("cannot start the analyzer: {error}")))?;
        keeper.start_analyzer(invitation)?;
        Ok(Analyzer::new(Some(keeper), channel))
    }

    /// Joins the `hangproof attach` that listens on this socket.
    pub fn connect(socket: &Path) -> std::result::Result<Analyzer, ChannelError> {
        let (channel, invitation) = AgentEnd::create()?;
        invitation.send(&UnixStream::connect(socket)?)?;
        Ok(Analyzer::new(None, channel))
    }

    fn new(keeper: Option<Rc<Keeper>>, channel: AgentEnd) -> Analyzer {
        let millis = env::var(STALL_LIMIT_VARIABLE).ok().and_then(|text| text.parse::<u32>().ok());
        let stall_limit = millis.map_or(STALL_LIMIT, |millis| Duration::from_millis(millis.into()));
        Analyzer { keeper, channel, stall_limit }
    }

    /// When a conversation that begins now must be over.
    pub fn deadline(&self) -> Instant {
        Instant::now() + self.stall_limit * STALLS_PER_CHECK
    }

    pub fn ensure_alive(&mut self) -> Result<()> {
        if self.channel.is_closed() { Err(self.explain(ChannelError::Closed)) } else { Ok(()) }
    }

    pub fn send(&mut self, event: &Event, deadline: Instant) -> Result<()> {
        let deadline = deadline.min(Instant::now() + self.stall_limit);
        self.channel.send(event, deadline).map_err(|error| self.explain(error))
    }

    pub fn receive(&mut self, deadline: Instant) -> Result<Command> {
        self.receive_while(deadline, || None)
    }

    /// Calls `meanwhile` at once, and then at short intervals for as long as it waits, or when that asks for it.
    pub fn receive_while(
        &mut self,
        deadline: Instant,
        mut meanwhile: impl FnMut() -> Option<Instant>,
    ) -> Result<Command> {
        let deadline = deadline.min(Instant::now() + self.stall_limit);
        loop {
            let wanted = meanwhile().unwrap_or(deadline);
            let now = Instant::now();
            if now >= deadline || life::is_dying() {
                return Err(self.explain(ChannelError::TimedOut));
            }
            match self.channel.receive(deadline.min(wanted).min(now + DEATH_INTERVAL)) {
                Err(ChannelError::TimedOut) => {}
                outcome => return outcome.map_err(|error| self.explain(error)),
            }
        }
    }

    fn explain(&mut self, error: ChannelError) -> Failure {
        match error {
            ChannelError::Closed => {
                // A process closes its descriptors a moment before it has a status.
                thread::sleep(DEATH_INTERVAL);
                keeper::died(self.keeper.take().and_then(|keeper| keeper.end_analyzer()))
            }
            ChannelError::TimedOut => keeper::stalled(),
            other => Failure(format!("the analyzer cannot be understood: {other}")),
        }
    }
}

impl Drop for Analyzer {
    fn drop(&mut self) {
        if let Some(keeper) = &self.keeper {
            keeper.end_analyzer();
        }
    }
}
