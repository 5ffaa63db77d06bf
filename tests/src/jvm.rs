//! A child JVM with the agent loaded, in a folder of its own.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::Pid;
use tempfile::TempDir;

use crate::census::{children_of, processes_with};
use crate::slot::Slot;
use crate::{DEADLINE, Finding, Jdk, Output, Process, hangproof, paths, poll};

const REPORT: &str = "report.jsonl";
const TIME_FOR_LATER_CHECKS: Duration = Duration::from_secs(20);

/// A JVM that is yet to be started.
pub struct Launch {
    java: Command,
    options: Vec<String>,
    /// Late flags, the main class and its arguments.
    program: Vec<OsString>,
}

pub struct Jvm {
    pub process: Process,
    folder: TempDir,
    _slot: Slot,
}

impl Launch {
    pub fn new(jdk: &Jdk, class_path: impl AsRef<OsStr>, main_class: &str) -> Launch {
        let mut java = jdk.tool("java");
        // A killed JVM would leave its file of performance counters in /tmp.
        java.args(["-XX:+PerfDisableSharedMem", "-cp"]).arg(class_path);
        Launch { java, options: Vec::new(), program: vec![main_class.into()] }
    }

    /// Adds agent options, which override `after=300ms`, `show=all` and the report in the JVM's folder.
    pub fn options(mut self, options: &str) -> Launch {
        self.options.push(options.to_owned());
        self
    }

    pub fn flag(mut self, flag: &str) -> Launch {
        self.java.arg(flag);
        self
    }

    /// A flag that comes after the agent's.
    pub fn late_flag(mut self, flag: &str) -> Launch {
        self.program.insert(0, flag.into());
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Launch {
        self.java.env(name, value);
        self
    }

    pub fn args(mut self, arguments: &[&str]) -> Launch {
        self.program.extend(arguments.iter().map(OsString::from));
        self
    }

    /// The whole command without the agent, for another launcher to run.
    pub fn words(self) -> Vec<OsString> {
        let java = [self.java.get_program()].into_iter().chain(self.java.get_args());
        java.map(OsStr::to_owned).chain(self.program).collect()
    }

    /// Starts it with no flag, for `attach`.
    pub fn start_without_agent(mut self) -> Jvm {
        let (slot, folder) = (Slot::take(), paths::scratch());
        Jvm { process: Process::start(self.java.args(self.program).current_dir(&folder)), folder, _slot: slot }
    }

    pub fn start(mut self) -> Jvm {
        let slot = Slot::take();
        let folder = paths::scratch();
        self.options.insert(0, format!("after=300ms,show=all,report={}", folder.path().join(REPORT).display()));
        let agent = format!("-agentpath:{}={}", paths::agent().display(), self.options.join(","));
        let process = Process::start(self.java.arg(agent).args(self.program).current_dir(&folder));
        Jvm { process, folder, _slot: slot }
    }
}

impl Jvm {
    /// The working directory, which is removed with the JVM.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs `hangproof attach`, whose findings go to the JVM's report.
    #[track_caller]
    pub fn attach(&self, arguments: &[&str]) -> Output {
        Process::run(&mut self.attach_command(arguments))
    }

    pub fn attach_command(&self, arguments: &[&str]) -> Command {
        let mut command = hangproof();
        command.args(["attach", "--report"]).arg(self.folder().join(REPORT)).args(arguments);
        command.arg(self.process.id().to_string());
        command
    }

    /// Attaches again and again, since the program may still be starting.
    #[track_caller]
    pub fn attach_until(&self, arguments: &[&str], is_wanted: impl Fn(&Output) -> bool) -> Output {
        let mut last = None;
        poll(DEADLINE, || {
            is_wanted(last.insert(self.attach(arguments))).then_some(()).or(self.process.status().map(drop))
        });
        let last = last.unwrap();
        assert!(is_wanted(&last), "{last}\n--- the JVM's {}", self.process.output());
        last
    }

    pub fn findings(&self) -> Vec<Finding> {
        Finding::read_all(&self.folder().join(REPORT))
    }

    /// One that was cut short counts only if no later check says more.
    #[track_caller]
    pub fn wait_for_finding(&self, is_wanted: impl Fn(&Finding) -> bool) -> Finding {
        let first = self.process.wait_for("the wanted finding", || self.findings().into_iter().find(&is_wanted));
        let whole = poll(TIME_FOR_LATER_CHECKS, || {
            let has_ended = self.process.status().is_some();
            let whole = self.findings().into_iter().find(|it| is_wanted(it) && !it.is_cut_short());
            whole.map(Some).or(has_ended.then_some(None))
        });
        whole.flatten().unwrap_or(first)
    }

    #[track_caller]
    pub fn wait_for_verdict(&self, verdict: &str) -> Finding {
        self.process.wait_for(verdict, || self.findings().into_iter().find(|finding| finding.verdict() == verdict))
    }

    /// Waits until standard error holds `text`.
    #[track_caller]
    pub fn wait_for_text(&self, text: &str) -> Output {
        self.process.wait_for(text, || Some(self.process.output()).filter(|output| output.stderr.contains(text)))
    }

    /// Closes standard input, which tells a fixture that reads it to end.
    #[track_caller]
    pub fn finish(&mut self) -> Output {
        self.process.close_input();
        self.process.wait_for_exit()
    }

    /// Its live analyzers, which have its folder among their options.
    pub fn analyzers(&self) -> Vec<Pid> {
        processes_with(&["\0serve\0", self.folder().to_str().unwrap()])
    }

    /// Its analyzers and their keeper.
    pub fn helpers(&self) -> Vec<Pid> {
        [self.analyzers(), processes_with(&["\0keep\0", self.folder().to_str().unwrap()])].concat()
    }

    pub fn children(&self) -> Vec<Pid> {
        children_of(self.process.id())
    }

    pub fn has_crashed(&self) -> bool {
        self.folder().join(format!("hs_err_pid{}.log", self.process.id())).exists()
    }
}
