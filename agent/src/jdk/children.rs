//! What Linux says of the JVM's child processes: whether one is stuck on a pipe whose other end only this JVM has.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{fs, process};

use hangproof_trace::wait::{Child, Pipe};

use super::task::Call;

/// A shell that runs a script that runs a command.
const DEEPEST_FAMILY: u32 = 8;
const READING: [i64; 2] = [libc::SYS_read, libc::SYS_readv];
const WRITING: [i64; 2] = [libc::SYS_write, libc::SYS_writev];

/// What a look at a child has shown. Two are equal only if none of the stuck processes has run in between.
#[derive(Clone, PartialEq)]
pub struct Sighting {
    pub child: Child,
    switches: Vec<String>,
}

#[derive(Clone, Copy)]
struct Process(u32);

/// The child that a thread of this JVM waits for in this call.
pub fn awaited_in(call: Call) -> Option<Sighting> {
    let own = Process(process::id());
    let mut partners = match call.number {
        libc::SYS_wait4 => vec![Process(call.arguments[0].try_into().ok()?)],
        libc::SYS_waitid if call.arguments[0] == u64::from(libc::P_PID) => vec![Process(call.arguments[1] as u32)],
        _ => own.other_ends(call)?.0,
    };
    // Another thread of this JVM could only end the wait by running, which the proof rules out by itself.
    partners.retain(|partner| partner.0 != own.0);
    let first = *partners.first().filter(|first| first.descends_from(own))?;
    let mut switches = Vec::new();
    let pipes: Option<Vec<Pipe>> = partners.iter().map(|it| it.stuck_on(own, DEEPEST_FAMILY, &mut switches)).collect();
    let command = first.file("comm")?.trim_end().to_owned();
    Some(Sighting { child: Child { pid: first.0, command, stuck_on: pipes.map(|pipes| pipes[0]) }, switches })
}

impl Process {
    fn stuck_on(self, jvm: Process, depth: u32, switches: &mut Vec<String>) -> Option<Pipe> {
        let status = self.file("status")?;
        let value = |label| status.lines().find_map(|line| line.strip_prefix(label)).map(str::trim);
        let catches_alarm = u64::from_str_radix(value("SigCgt:")?, 16).ok()? >> (libc::SIGALRM - 1) & 1 != 0;
        let has_timer = catches_alarm || self.file("timers").is_some_and(|timers| !timers.is_empty());
        if !value("State:")?.starts_with('S') || value("Threads:")? != "1" || has_timer {
            return None;
        }
        switches.push(format!("{} {}", self.0, value("voluntary_ctxt_switches:")?));
        let call = Call::parse(&self.file("syscall")?)?;
        if call.number == libc::SYS_wait4 {
            let children = self.file(&format!("task/{}/children", self.0))?;
            let stuck = |pid: &str| Process(pid.parse().ok()?).stuck_on(jvm, depth.checked_sub(1)?, switches);
            return children.split_whitespace().map(stuck).collect::<Option<Vec<_>>>()?.first().copied();
        }
        let (others, is_full) = self.other_ends(call)?;
        let is_only_ours = !others.is_empty() && others.iter().all(|other| other.0 == jvm.0);
        is_only_ours.then_some(Pipe { descriptor: call.arguments[0] as i32, is_full })
    }

    /// For a read or write of a pipe without a name: who has its other end, and whether it is a write.
    fn other_ends(self, call: Call) -> Option<(Vec<Process>, bool)> {
        let is_write = WRITING.contains(&call.number);
        let pipe = fs::read_link(self.path(&format!("fd/{}", call.arguments[0]))).ok()?;
        if !(is_write || READING.contains(&call.number)) || !pipe.to_str()?.starts_with("pipe:") {
            return None;
        }
        // The mode of a descriptor's link is that with which it was opened.
        let wanted = if is_write { 0o400 } else { 0o200 };
        let is_other_end = |link: fs::DirEntry| {
            fs::read_link(link.path()).is_ok_and(|target| target == pipe)
                && link.metadata().is_ok_and(|link| link.permissions().mode() & wanted != 0)
        };
        let has_it =
            |process: &Process| fs::read_dir(process.path("fd")).into_iter().flatten().flatten().any(is_other_end);
        let all = fs::read_dir("/proc").ok()?.flatten().filter_map(|it| it.file_name().to_str()?.parse().ok());
        Some((all.map(Process).filter(has_it).collect(), is_write))
    }

    fn descends_from(self, ancestor: Process) -> bool {
        let parent = |process: &Process| {
            let status = process.file("status")?;
            status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok()).map(Process)
        };
        std::iter::successors(Some(self), parent).take(DEEPEST_FAMILY as usize).any(|it| it.0 == ancestor.0)
    }

    fn path(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }

    fn file(self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&fs::read(self.path(name)).ok()?).into_owned())
    }
}
