//! Starts the keeper, which starts and ends the analyzers. See `hangproof_trace::channel::keep`.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use hangproof_trace::channel::{Invitation, KEEP_COMMAND, KeeperEnd};
use hangproof_trace::options::Options;

use crate::jvm::{self, Failure, Result, os};
use crate::output;

const TIME_TO_END: Duration = Duration::from_secs(1);

/// The process ends when this is dropped.
pub struct Keeper {
    end: KeeperEnd,
    analyzer: PathBuf,
    /// Set if the JVM could not avoid being its parent.
    child: Option<Child>,
}

impl Keeper {
    pub fn start(options: &Options) -> Result<Keeper> {
        let installed = installed_executable();
        let analyzer = options.analyzer.clone().map_or_else(|| installed.clone(), Ok)?;
        let executable = installed.unwrap_or_else(|_| analyzer.clone());
        let mut command = Command::new(&executable);
        // In a process group of their own, they do not get the terminal's Ctrl-C. They end when the JVM does.
        command.arg(KEEP_COMMAND).arg("--").arg(&analyzer).arg(options.to_string()).process_group(0);
        if !output::has_stderr() {
            command.stderr(Stdio::null());
        }
        let end = KeeperEnd::create(&mut command).map_err(|error| cannot_start(&analyzer, error))?;
        let child = jvm::spawn_orphan(&mut command).map_err(|error| cannot_start(&executable, error))?;
        Ok(Keeper { end, analyzer, child })
    }

    pub fn start_analyzer(&self, invitation: Invitation) -> Result<()> {
        match self.end.start_analyzer(invitation) {
            Ok(None) => Ok(()),
            Ok(Some(reason)) => Err(cannot_start(&self.analyzer, reason)),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(stalled()),
            Err(_) => Err(died(None)),
        }
    }

    /// Gives its status, unless the keeper is gone too.
    pub fn end_analyzer(&self) -> Option<String> {
        self.end.end_analyzer().ok()
    }

    pub fn is_gone(&self) -> bool {
        self.end.is_closed()
    }

    /// Whether the program can see it among its children.
    pub fn is_child(&self) -> bool {
        self.child.is_some()
    }
}

impl Drop for Keeper {
    /// A child gets no signal, since the program may have reaped it and its id may be another's by now.
    fn drop(&mut self) {
        self.end.close();
        let deadline = Instant::now() + TIME_TO_END;
        while self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None))) && Instant::now() < deadline
        {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// Finds out at once whether the installed analyzer can run here. The loader's complaint becomes the reason.
pub fn try_analyzer() -> Result<()> {
    let executable = installed_executable()?;
    let output = Command::new(&executable).arg("--version").output().map_err(|it| cannot_start(&executable, it))?;
    if output.status.success() {
        return Ok(());
    }
    let (complaint, status) = (String::from_utf8_lossy(&output.stderr), output.status.to_string());
    Err(cannot_start(&executable, complaint.lines().next().unwrap_or(&status)))
}

pub fn died(status: Option<String>) -> Failure {
    Failure(format!("the analyzer died{}", status.map_or(String::new(), |status| format!(" ({status})"))))
}

pub fn stalled() -> Failure {
    "the analyzer stalled and was stopped".into()
}

fn cannot_start(executable: &Path, reason: impl std::fmt::Display) -> Failure {
    Failure(format!("cannot start the analyzer {}: {reason}", executable.display()))
}

fn installed_executable() -> Result<PathBuf> {
    let library = os::library_path().and_then(|path| fs::canonicalize(path).ok());
    let folder = library.as_deref().and_then(Path::parent).ok_or("cannot find the analyzer: name it with analyzer=")?;
    let found = ["hangproof", "../bin/hangproof"].into_iter().map(|name| folder.join(name)).find(|path| path.is_file());
    found.ok_or_else(|| {
        Failure(format!("cannot find the analyzer: put hangproof in {}, or name it with analyzer=", folder.display()))
    })
}
