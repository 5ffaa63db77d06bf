//! A child process that cannot outlive its test.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use rustix::process::{self as os, Pid, Signal, WaitId, WaitIdOptions};
use tempfile::NamedTempFile;

use crate::paths;

/// Only a failing test waits this long.
pub const DEADLINE: Duration = Duration::from_secs(120);

const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Some fixtures print in their endless loop.
const OUTPUT_LIMIT: u64 = 100_000;

/// Killed with its process group when dropped, and by the kernel if the thread that started it dies first.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// What a process has done so far.
pub struct Output {
    /// `None` while it runs. Death by a signal is 128 plus its number, as in a shell.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    /// Standard input stays open and silent until [`Process::close_input`].
    pub fn start(command: &mut Command) -> Process {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdin(Stdio::piped()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let die_with_parent = || Ok(os::set_parent_process_death_signal(Some(Signal::KILL))?);
        // SAFETY: The closure makes one system call, and neither allocates nor locks.
        unsafe { command.process_group(0).pre_exec(die_with_parent) };
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        Process { child, stdout, stderr }
    }

    /// Runs a command to its end.
    #[track_caller]
    pub fn run(command: &mut Command) -> Output {
        Process::start(command).wait_for_exit()
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// Signals this process alone, not its group.
    pub fn signal(&self, signal: Signal) {
        os::kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Leaves an ended child unreaped, so that its id cannot be reused before `drop` signals it.
    pub fn status(&self) -> Option<i32> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let ended = os::waitid(WaitId::Pid(Pid::from_child(&self.child)), options).unwrap()?;
        ended.exit_status().or(ended.terminating_signal().map(|signal| 128 + signal))
    }

    pub fn output(&self) -> Output {
        Output { status: self.status(), stdout: read_start(self.stdout.path()), stderr: read_start(self.stderr.path()) }
    }

    /// Panics if the process ends, or the deadline passes, before `probe` finds something.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        let found = poll(DEADLINE, || {
            let has_ended = self.status().is_some();
            probe().map(Some).or(has_ended.then_some(None))
        });
        let Some(found) = found.flatten() else { panic!("waited in vain for {what}\n{}", self.output()) };
        found
    }

    #[track_caller]
    pub fn wait_for_exit(&self) -> Output {
        self.wait_for("the process to end", || self.status());
        self.output()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = os::kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

impl Output {
    #[track_caller]
    pub fn expect_status(self, status: i32) -> Output {
        assert_eq!(self.status, Some(status), "\n{self}");
        self
    }

    /// Standard error is one line from hangproof, which holds each of `parts`.
    #[track_caller]
    pub fn expect_one_message(self, parts: &[&str]) -> Output {
        let is_one_message = self.stderr.lines().count() == 1 && self.stderr.starts_with("hangproof: ");
        assert!(is_one_message && parts.iter().all(|part| self.stderr.contains(part)), "wanted {parts:?}\n{self}");
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stdout: String = self.stdout.chars().take(4000).collect();
        let stderr: String = self.stderr.chars().take(8000).collect();
        write!(formatter, "status: {:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}", self.status)
    }
}

/// The release executable, ready for its arguments.
pub fn hangproof() -> Command {
    quiet_command(&paths::executable())
}

/// Leaves out the variables that would add lines to standard error.
pub(crate) fn quiet_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "HANGPROOF_LOG"] {
        command.env_remove(variable);
    }
    command
}

/// Calls `probe` until it finds something or `patience` runs out.
pub fn poll<T>(patience: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = probe();
        if found.is_some() || start.elapsed() > patience {
            return found;
        }
        thread::sleep(POLL_INTERVAL);
    }
}

fn read_start(path: &Path) -> String {
    let mut bytes = Vec::new();
    File::open(path).unwrap().take(OUTPUT_LIMIT).read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
