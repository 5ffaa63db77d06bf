//! Makes the analyzer a harmless child: it keeps nothing of the JVM's open, and does not outlive it.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::time::Duration;
use std::{io, thread};

use rustix::fs::Mode;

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

/// What it saves is for the JVM's user alone, and a limit on the size of files fails a write, not the process.
pub(super) fn guard_files() {
    rustix::process::umask(Mode::RWXG | Mode::RWXO);
    // SAFETY: No handler is installed.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// `PR_SET_PDEATHSIG` would not do: it fires when the spawning thread ends, not the process.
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
