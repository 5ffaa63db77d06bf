//! One run of the command, under a process of its own: the hidden command `hangproof triage-runner`.
//!
//! The runner reads its job from standard input and writes the outcome to standard output. The end of its input means
//! that triage is gone, however it died. It is a subreaper, so whatever the command starts stays its to kill, even a
//! process that leaves its parent and its group.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Child, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use anyhow::{Context, anyhow, ensure};
use hangproof_trace::HANG_STATUS;
use hangproof_trace::Verdict;
use rustix::process::{self as os, Pid, Signal, WaitOptions};
use serde::{Deserialize, Serialize};

use super::clues::Clues;
use super::findings::{Finding, Findings};
use super::inputs;

pub const NAME: &str = "triage-runner";

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// A process may be another user's, or stuck in the kernel.
const TIME_TO_DIE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// For `hangproof run`.
    pub options: Vec<String>,
    pub words: Vec<OsString>,
    pub hang: Vec<Verdict>,
    pub timeout: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub end: End,
    pub millis: u64,
    pub finding: Option<Finding>,
    pub clues: Clues,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum End {
    /// It was stopped, since its verdict was settled.
    Settled,
    Timeout,
    Status(i32),
    Signal(i32),
    /// The input was there when triage began, and is not now.
    Unreadable,
}

impl fmt::Display for End {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            End::Settled => formatter.write_str("stopped at the verdict"),
            End::Timeout => formatter.write_str("stopped at the time limit"),
            End::Status(0) => formatter.write_str("ended by itself"),
            End::Status(status) => write!(formatter, "status {status}"),
            End::Signal(signal) => write!(formatter, "signal {signal}"),
            End::Unreadable => formatter.write_str("the input can no longer be read"),
        }
    }
}

impl Job {
    /// Triage's side. It returns once every process of the run is gone.
    pub fn run(&self, input: &Path) -> anyhow::Result<Outcome> {
        let mut command = process::Command::new(env::current_exe()?);
        command.arg(NAME).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut runner = command.spawn().context("cannot start a run")?;
        let mut lifeline = runner.stdin.take().context("a run has no input")?;
        writeln!(lifeline, "{}", serde_json::to_string(&(self, input.as_os_str()))?).context("cannot start a run")?;
        let output = runner.wait_with_output()?;
        let outcome: Result<Outcome, String> =
            serde_json::from_slice(&output.stdout).map_err(|_| anyhow!("a run was lost ({})", output.status))?;
        outcome.map_err(anyhow::Error::msg)
    }
}

pub fn command() -> clap::Command {
    clap::Command::new(NAME).hide(true)
}

pub fn execute() -> anyhow::Result<ExitCode> {
    // Out of the terminal's session, it survives the Ctrl-C after which it has to clean up.
    os::setsid().context("only 'hangproof triage' can use this command")?;
    os::set_child_subreaper(Some(os::getpid()))?;
    let Some(line) = io::stdin().lines().next() else { return Ok(ExitCode::FAILURE) };
    let (job, input): (Job, OsString) = serde_json::from_str(&line?)?;
    let outcome = supervise(&job, input.as_ref()).map_err(|error| format!("{error:#}"));
    // If this fails, triage is gone and nobody is left to tell.
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&outcome)?).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn supervise(job: &Job, input: &Path) -> anyhow::Result<Outcome> {
    let Ok(file) = File::open(input) else {
        return Ok(Outcome { end: End::Unreadable, millis: 0, finding: None, clues: Clues::default() });
    };
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let report = scratch.path().join("report.jsonl");
    let mut findings = Findings::create(&report, &job.hang)?;
    let path = inputs::path_for_java(input, scratch.path())?;
    let is_named = job.words.iter().any(|word| inputs::has_placeholder(word));

    let mut command = process::Command::new(env::current_exe()?);
    // The agent knows when a verdict has outlasted `grace`, and says so by ending its JVM.
    command.arg("run").args(&job.options).args(["--on-hang=exit", "--report"]).arg(&report).arg("--");
    command.args(job.words.iter().map(|word| inputs::fill_in(word, &path)));
    let (stdout, stderr) = (io::pipe()?, io::pipe()?);
    command.stdin(if is_named { Stdio::null() } else { file.into() }).stdout(stdout.1).stderr(stderr.1);
    let [errors, output] = [stderr.0, stdout.0].map(|stream| thread::spawn(|| Clues::gather(stream)));

    let began = Instant::now();
    let end = wait(&mut start(command)?, &mut findings, job.timeout);
    let millis = began.elapsed().as_millis() as u64;
    kill_descendants()?;
    let mut end = end?;
    findings.catch_up()?;
    let mut finding = findings.decisive();
    if findings.is_settled() {
        end = End::Settled;
    } else if end == End::Status(HANG_STATUS.into()) && findings.last_hang().is_some() {
        (end, finding) = (End::Settled, findings.last_hang());
    }
    let clues = errors.join().unwrap_or_default().or(output.join().unwrap_or_default());
    Ok(Outcome { end, millis, finding: finding.cloned(), clues })
}

/// Consumes the command, which holds the pipes open.
fn start(mut command: process::Command) -> anyhow::Result<Child> {
    let die_with_runner = || Ok(os::set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: The closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(die_with_runner) };
    // In a group of its own, a script that signals its group spares the runner.
    command.process_group(0).spawn().context("cannot start the command")
}

fn wait(child: &mut Child, findings: &mut Findings, timeout: Duration) -> anyhow::Result<End> {
    let (began, lifeline) = (Instant::now(), thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink())));
    loop {
        findings.catch_up()?;
        ensure!(!lifeline.is_finished(), "triage is gone");
        if findings.is_settled() {
            return Ok(End::Settled);
        }
        if let Some(status) = child.try_wait()? {
            return Ok(status.code().map_or_else(|| End::Signal(status.signal().unwrap_or_default()), End::Status));
        }
        if began.elapsed() >= timeout {
            return Ok(End::Timeout);
        }
        thread::sleep(POLL_INTERVAL);
    }
}

/// Signals only children, whose ids cannot be reused before they are reaped. Their children then become the runner's.
fn kill_descendants() -> anyhow::Result<()> {
    let began = Instant::now();
    while let Ok(reaped) = os::wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            ensure!(began.elapsed() < TIME_TO_DIE, "the command started a process that cannot be killed");
            for child in children().context("cannot list the processes in /proc")? {
                // The time limit above covers a failure.
                let _ = os::kill_process(child, Signal::KILL);
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
    Ok(())
}

fn children() -> io::Result<impl Iterator<Item = Pid>> {
    Ok(fs::read_dir("/proc")?.flatten().filter_map(|entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The state and the parent follow the name, which may hold anything.
        let parent: u32 = String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        (parent == process::id()).then_some(pid)
    }))
}
