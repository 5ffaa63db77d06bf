//! Makes the keeper and the analyzer harmless: they keep nothing of the JVM's open, and do not outlive it.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{io, mem, ptr, thread};

use rustix::fs::Mode;
use rustix::process::{Signal, set_parent_process_death_signal};

use super::{Invitation, LIFELINE_INTERVAL};

/// Lets an idle analyzer see `Closed` and end in its own way.
const TIME_TO_FINISH: Duration = LIFELINE_INTERVAL.saturating_mul(4);

pub(super) fn invitation() -> io::Result<Invitation> {
    let memory = io::stdin().as_fd().try_clone_to_owned()?;
    Ok(Invitation { memory, lifeline: io::stdout().as_fd().try_clone_to_owned()? })
}

pub(super) fn let_go_of_descriptors() -> io::Result<()> {
    for (from, to) in
        [(File::open("/dev/null")?.as_fd(), libc::STDIN_FILENO), (io::stderr().as_fd(), libc::STDOUT_FILENO)]
    {
        // SAFETY: Both descriptors are open, and the standard one stays open.
        if unsafe { libc::dup2(from.as_raw_fd(), to) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    let names = std::fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let descriptors: Vec<RawFd> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in descriptors.into_iter().filter(|&descriptor| descriptor > libc::STDERR_FILENO) {
        // SAFETY: Rust opens everything close-on-exec, so a descriptor without that flag was inherited and has no owner.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                libc::close(descriptor);
            }
        }
    }
    Ok(())
}

/// The keeper starts with every signal blocked. If `SIGCHLD` were ignored, the system would reap its children for it.
pub(super) fn reset_signals() {
    // SAFETY: No handler is installed, and the set is a local variable.
    unsafe {
        let mut none = mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_SETMASK, &none, ptr::null_mut());
    }
}

/// The parent must start it from its main thread.
pub(super) fn end_with_parent(command: &mut Command) {
    // SAFETY: The closure makes one system call.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// What it saves is for the JVM's user alone, and a limit on the size of files fails a write, not the process.
pub(super) fn guard_files() {
    rustix::process::umask(Mode::RWXG | Mode::RWXO);
    // SAFETY: No handler is installed.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

pub(super) fn exit_when_closed(lifeline: OwnedFd) -> io::Result<()> {
    thread::Builder::new().name("lifeline".to_owned()).spawn(move || {
        // An error means the same as the end of the stream.
        let _ = io::copy(&mut File::from(lifeline), &mut io::sink());
        thread::sleep(TIME_TO_FINISH);
        // SAFETY: `_exit` runs no destructors, so it cannot pull anything from under the busy threads.
        unsafe { libc::_exit(0) }
    })?;
    Ok(())
}
