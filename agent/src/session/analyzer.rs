//! The analyzer process, as the agent sees it: it may be missing, die or stall at any moment.

use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use hangproof_trace::channel::{AgentEnd, ChannelError};
use hangproof_trace::event::{Command, Event};
use hangproof_trace::options::Options;

use crate::jvm::{Failure, Result, os};
use crate::life;

const STALL_LIMIT: Duration = Duration::from_secs(30);
/// Replaces [`STALL_LIMIT`], in milliseconds.
const STALL_LIMIT_VARIABLE: &str = "HANGPROOF_STALL_MILLIS";
const STALLS_PER_CHECK: u32 = 4;
/// How soon a wait notices that the JVM is exiting.
const DEATH_INTERVAL: Duration = Duration::from_millis(20);

pub struct Analyzer {
    /// It is killed and reaped when this is dropped. `hangproof attach` is no child.
    child: Option<Child>,
    channel: AgentEnd,
    stall_limit: Duration,
}

impl Analyzer {
    pub fn start(options: &Options) -> Result<Analyzer> {
        let executable = find_executable(options)?;
        let cannot_start = |error| Failure(format!("cannot start the analyzer {}: {error}", executable.display()));
        let (channel, invitation) = AgentEnd::create().map_err(cannot_start)?;
        let mut command = process::Command::new(&executable);
        // In a process group of its own, it does not get the terminal's Ctrl-C. It ends when the JVM does.
        command.arg("serve").arg(options.to_string()).process_group(0);
        invitation.pass_to(&mut command);
        let child = command.spawn().map_err(|error| cannot_start(error.into()))?;
        Ok(Analyzer::new(Some(child), channel))
    }

    /// Joins the `hangproof attach` that listens on this socket.
    pub fn connect(socket: &Path) -> std::result::Result<Analyzer, ChannelError> {
        let (channel, invitation) = AgentEnd::create()?;
        invitation.send(&UnixStream::connect(socket)?)?;
        Ok(Analyzer::new(None, channel))
    }

    fn new(child: Option<Child>, channel: AgentEnd) -> Analyzer {
        let millis = env::var(STALL_LIMIT_VARIABLE).ok().and_then(|text| text.parse::<u32>().ok());
        let stall_limit = millis.map_or(STALL_LIMIT, |millis| Duration::from_millis(millis.into()));
        Analyzer { child, channel, stall_limit }
    }

    /// When a conversation that begins now must be over.
    pub fn deadline(&self) -> Instant {
        Instant::now() + self.stall_limit * STALLS_PER_CHECK
    }

    pub fn ensure_alive(&mut self) -> Result<()> {
        match self.child.as_mut().map(Child::try_wait) {
            Some(Ok(Some(status))) => Err(Failure(format!("the analyzer died ({status})"))),
            _ => Ok(()),
        }
    }

    pub fn send(&mut self, event: &Event, deadline: Instant) -> Result<()> {
        let deadline = deadline.min(Instant::now() + self.stall_limit);
        self.channel.send(event, deadline).map_err(|error| self.explain(error))
    }

    pub fn receive(&mut self, deadline: Instant) -> Result<Command> {
        self.receive_while(deadline, || {})
    }

    /// Calls `meanwhile` at once, and then at short intervals for as long as it waits.
    pub fn receive_while(&mut self, deadline: Instant, mut meanwhile: impl FnMut()) -> Result<Command> {
        let deadline = deadline.min(Instant::now() + self.stall_limit);
        loop {
            meanwhile();
            let now = Instant::now();
            if now >= deadline || life::is_dying() {
                return Err(self.explain(ChannelError::TimedOut));
            }
            match self.channel.receive(deadline.min(now + DEATH_INTERVAL)) {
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
                self.ensure_alive().err().unwrap_or_else(|| "the analyzer died".into())
            }
            ChannelError::TimedOut => "the analyzer stalled and was stopped".into(),
            other => Failure(format!("the analyzer cannot be understood: {other}")),
        }
    }
}

impl Drop for Analyzer {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            // Either fails only if the process is already gone.
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

fn find_executable(options: &Options) -> Result<PathBuf> {
    if let Some(path) = &options.analyzer {
        return Ok(path.clone());
    }
    let library = os::library_path().and_then(|path| fs::canonicalize(path).ok());
    let folder = library.as_deref().and_then(Path::parent).ok_or("cannot find the analyzer: name it with analyzer=")?;
    let found = ["hangproof", "../bin/hangproof"].into_iter().map(|name| folder.join(name)).find(|path| path.is_file());
    found.ok_or_else(|| {
        Failure(format!("cannot find the analyzer: put hangproof in {}, or name it with analyzer=", folder.display()))
    })
}
