//! Starts a process that is no child or descendant of the JVM.
//!
//! A short-lived process in between starts it and ends, so the system hands it to `init`. That one shares the JVM's
//! memory, as after `vfork`, so nothing is copied. It has no exit signal, so the JVM gets no `SIGCHLD`, and a `wait` of
//! the program's does not see it.

use std::ffi::{c_int, c_void};
use std::process::{Child, Command};
use std::{io, mem, ptr};

use rustix::process::{self, Pid};

const STACK_SIZE: usize = 256 << 10;

struct Launch<'c> {
    command: &'c mut Command,
    outcome: Option<io::Result<()>>,
}

/// Gives a child after all where there is no other way: process 1 adopts every orphan, and emulators refuse the call.
pub fn spawn_orphan(command: &mut Command) -> io::Result<Option<Child>> {
    if !process::getpid().is_init() {
        // A subreaper would adopt it too, so the JVM is none for this moment.
        let is_subreaper = process::child_subreaper().is_ok_and(|it| it.is_some());
        if is_subreaper {
            process::set_child_subreaper(None)?;
        }
        let outcome = spawn_by_go_between(command);
        if is_subreaper {
            process::set_child_subreaper(Some(Pid::INIT))?;
        }
        if let Some(outcome) = outcome {
            return outcome.map(|()| None);
        }
    }
    command.spawn().map(Some)
}

fn spawn_by_go_between(command: &mut Command) -> Option<io::Result<()>> {
    let mut launch = Launch { command, outcome: None };
    let mut stack = Vec::<u128>::with_capacity(STACK_SIZE / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES;
    // SAFETY: This thread sleeps until the new process ends, so that one may use this thread's variables and
    // thread-local storage. With all signals blocked, none of the JVM's handlers runs in it.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let pid = libc::clone(go_between, top.cast(), flags, (&raw mut launch).cast());
        if pid > 0 {
            libc::waitpid(pid, ptr::null_mut(), libc::__WCLONE);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
    }
    launch.outcome
}

extern "C" fn go_between(launch: *mut c_void) -> c_int {
    // SAFETY: It is the `Launch` of the thread that waits for this process.
    let launch = unsafe { &mut *launch.cast::<Launch>() };
    launch.outcome = Some(launch.command.spawn().map(drop));
    0
}
