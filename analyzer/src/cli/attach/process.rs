//! What `/proc` tells of a process, and whether it is a JVM that may be attached to.

use std::collections::HashMap;
use std::env::consts::ARCH;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{fs, io};

use anyhow::{Context, anyhow, ensure};
use rustix::process::{Gid, Signal, Uid, geteuid};

use crate::cli::jvm_flags;

pub struct Process {
    pub pid: u32,
    status: HashMap<String, String>,
}

impl Process {
    /// The id of a thread, as `top -H` shows it, stands for its process.
    pub fn find(id: u32) -> anyhow::Result<Process> {
        let text = fs::read(format!("/proc/{id}/status")).map_err(|_| anyhow!("there is no process {id}"))?;
        let text = String::from_utf8_lossy(&text);
        let fields = text.lines().filter_map(|line| line.split_once(':'));
        let process = Process { pid: id, status: fields.map(|(name, it)| (name.into(), it.trim().into())).collect() };
        match process.number("Tgid", 0)? {
            pid if pid == id => Ok(process),
            pid => Process::find(pid),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.pid).into()
    }

    /// Its id in its own PID namespace.
    pub fn inner_pid(&self) -> u32 {
        let innermost = self.field("NSpid").split_whitespace().next_back();
        innermost.and_then(|pid| pid.parse().ok()).unwrap_or(self.pid)
    }

    /// The effective ones.
    pub fn owner(&self) -> anyhow::Result<(Uid, Gid)> {
        Ok((Uid::from_raw(self.number("Uid", 1)?), Gid::from_raw(self.number("Gid", 1)?)))
    }

    pub fn command_line(&self) -> Vec<String> {
        self.strings("cmdline")
    }

    /// The path, as the process sees it, under which it has loaded a library.
    pub fn library(&self, name: &str) -> io::Result<Option<PathBuf>> {
        let maps = fs::read(self.path("maps"))?;
        let mut paths = maps.split(|&byte| byte == b'\n').filter_map(|line| {
            let path = &line[line.iter().position(|&byte| byte == b'/')?..];
            Some(PathBuf::from(OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path))))
        });
        Ok(paths.find(|path| path.ends_with(name)))
    }

    /// This works on other users' processes too. A child that a JVM has just forked has no such thread.
    pub fn has_jvm_threads(&self) -> bool {
        self.thread_names().any(|name| name.starts_with("VM Thread"))
    }

    /// Refuses any process but a running HotSpot JVM that this user may attach to.
    pub fn require_jvm(&self) -> anyhow::Result<()> {
        let (pid, (user, _)) = (self.pid, self.owner()?);
        let remedy = format!("run hangproof as root, or as user {}", user.as_raw());
        ensure!(geteuid().is_root() || geteuid() == user, "process {pid} belongs to another user; {remedy}");
        let jvm = self.library("libjvm.so").map_err(|error| {
            anyhow!("cannot look into process {pid}: {error}; run hangproof as root, with CAP_SYS_PTRACE")
        })?;
        ensure!(jvm.is_some(), "process {pid} ({}) is not a JVM", self.field("Name"));
        ensure!(
            self.has_jvm_threads(),
            "process {pid} is not a running HotSpot JVM, and hangproof works with no other"
        );
        ensure!(
            self.library(&format!("ld-musl-{ARCH}.so.1"))?.is_none(),
            "JVM {pid} uses musl, as on Alpine, and hangproof needs glibc; run the program in an image with glibc"
        );
        ensure!(!self.field("State").starts_with(['T', 't']), "process {pid} is stopped; continue it with kill -CONT");
        Ok(())
    }

    /// This opens files that the process names, so it is to be called with the rights of its user.
    pub fn flags(&self) -> Vec<String> {
        let environment = self.strings("environ");
        let value = |name| environment.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
        let variables: Vec<_> = jvm_flags::VARIABLES.into_iter().filter_map(value).map(str::to_owned).collect();
        let locate = |name: &str| {
            name.strip_prefix('/').map_or_else(|| self.path("cwd").join(name), |it| self.path("root").join(it))
        };
        jvm_flags::all(&variables, &self.command_line(), &locate)
    }

    /// Refuses a JVM that `SIGQUIT` would end.
    pub fn require_signal_handler(&self) -> anyhow::Result<()> {
        let caught = u64::from_str_radix(self.field("SigCgt"), 16).unwrap_or(0);
        let catches_quit = caught >> (Signal::QUIT.as_raw() - 1) & 1 == 1;
        ensure!(
            catches_quit && self.thread_names().any(|name| name.starts_with("Signal Dispatch")),
            "JVM {} does not handle SIGQUIT, as attaching needs: it is still starting, or runs with -Xrs",
            self.pid
        );
        Ok(())
    }

    /// In clock ticks.
    pub fn cpu_time(&self) -> Option<u64> {
        const USER_TIME_AFTER_NAME: usize = 11;
        let stat = String::from_utf8_lossy(&fs::read(self.path("stat")).ok()?).into_owned();
        let times = stat.rsplit_once(')')?.1.split_whitespace().skip(USER_TIME_AFTER_NAME).take(2);
        times.map(|ticks| ticks.parse::<u64>().ok()).sum()
    }

    fn thread_names(&self) -> impl Iterator<Item = String> {
        let tasks = fs::read_dir(self.path("task")).into_iter().flatten().flatten();
        tasks.filter_map(|task| fs::read_to_string(task.path().join("comm")).ok())
    }

    fn strings(&self, name: &str) -> Vec<String> {
        let bytes = fs::read(self.path(name)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect()
    }

    fn field(&self, name: &str) -> &str {
        self.status.get(name).map_or("", String::as_str)
    }

    fn number(&self, name: &str, column: usize) -> anyhow::Result<u32> {
        let number = self.field(name).split_whitespace().nth(column).and_then(|it| it.parse().ok());
        number.with_context(|| format!("/proc/{}/status has no {name}", self.pid))
    }
}
