//! What Linux says of the JVM's child processes: whether one is stuck on a pipe whose other end only this JVM has.

use std::io::ErrorKind;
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
    let first = *partners.first().filter(|first| first.child_of(own).is_some())?;
    let mut switches = Vec::new();
    let pipes: Option<Vec<Pipe>> = partners.iter().map(|it| it.stuck_on(own, DEEPEST_FAMILY, &mut switches)).collect();
    let pipes = pipes.filter(|_| first.may_have_hidden_kin(own) == Some(false));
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
        Some((Process::all()?.filter(has_it).collect(), is_write))
    }

    /// A process whose descriptors this user may not read could have inherited a pipe, if it is no older than that.
    fn may_have_hidden_kin(self, jvm: Process) -> Option<bool> {
        const START: usize = 22;
        const FLAGS: usize = 9;
        let since = self.child_of(jvm)?.statistic(START)?;
        let is_of_kernel = |it: &Process| it.statistic(FLAGS).is_some_and(|flags| flags & libc::PF_KTHREAD as u64 != 0);
        let is_hidden = |it: &Process| {
            let first = fs::read_dir(it.path("fd"))
                .and_then(|mut all| all.next().map(|it| fs::read_link(it?.path())).transpose());
            first.is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        };
        let is_younger = |it: &Process| it.statistic(START).is_some_and(|start| start >= since);
        Some(Process::all()?.filter(is_hidden).any(|it| is_younger(&it) && !is_of_kernel(&it)))
    }

    /// Itself, or the one that it descends from.
    fn child_of(self, ancestor: Process) -> Option<Process> {
        const PARENT: usize = 4;
        let parent = |process: &Process| Some(Process(process.statistic(PARENT)? as u32));
        let mut family = std::iter::successors(Some(self), parent).take(DEEPEST_FAMILY as usize);
        family.find(|it| parent(it).is_some_and(|parent| parent.0 == ancestor.0))
    }

    /// By its number in the manual of `stat`. The name, which is the second, may hold anything.
    fn statistic(self, number: usize) -> Option<u64> {
        self.file("stat")?.rsplit_once(") ")?.1.split(' ').nth(number - 3)?.parse().ok()
    }

    fn all() -> Option<impl Iterator<Item = Process>> {
        Some(fs::read_dir("/proc").ok()?.flatten().filter_map(|it| it.file_name().to_str()?.parse().ok()).map(Process))
    }

    fn path(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }

    fn file(self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&fs::read(self.path(name)).ok()?).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};
    use std::thread;

    use rustix::thread::{Uid, set_thread_uid};

    use super::*;

    #[test]
    fn as_root_a_younger_process_of_another_user_may_have_the_pipe() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (process, own) = (Process(child.id()), Process(process::id()));
        let as_nobody = thread::spawn(move || {
            set_thread_uid(Uid::from_raw(65_534)).expect("this test needs root");
            process.may_have_hidden_kin(own)
        });
        assert_eq!(as_nobody.join().unwrap(), Some(true));
        drop(child.stdin.take());
        child.wait().unwrap();
    }
}
