//! Ctrl-C for the commands that solve. Z3 catches the signal during each query, and only gives that query up.

use std::{mem, ptr, thread};

/// Blocks the signal in this thread and all later ones, but for one that waits for it and ends the process.
pub fn end_on_interrupt() {
    // SAFETY: Zero suits both structures, and each call writes only to a local variable.
    let interrupt = unsafe {
        let (mut signals, mut action): (libc::sigset_t, libc::sigaction) = (mem::zeroed(), mem::zeroed());
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGINT);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
        libc::sigaction(libc::SIGINT, ptr::null(), &mut action);
        // A shell has its background jobs ignore it.
        (action.sa_sigaction != libc::SIG_IGN).then_some(signals)
    };
    let Some(interrupt) = interrupt else { return };
    // SAFETY: The set is valid, and the default action needs no handler.
    thread::spawn(move || unsafe {
        libc::sigwait(&interrupt, &mut 0);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &interrupt, ptr::null_mut());
        // The next query may put its handler back at any moment.
        loop {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::raise(libc::SIGINT);
        }
    });
}
