//! Resumes a suspended thread when the thread that checks it cannot.
//!
//! That one calls into the JVM, where it may come to wait for the very thread that it has suspended: another agent's
//! transformer may want a lock, and an allocation may want the collector, which a JNI critical section holds up.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use crate::hold::overdue;
use crate::jvm::{self, Env, Failure, Global, Inspector, Object, Result};
use crate::life::lock;

const INTERVAL: Duration = Duration::from_millis(20);

/// Its thread has left the JVM by the time that this is dropped.
pub struct ResumeTimer {
    pub thread: Global,
    watch: Arc<Watch>,
    /// Closing the channel ends the thread.
    running: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Watch {
    limit: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    held_since: Option<Instant>,
    has_fired: bool,
}

impl ResumeTimer {
    /// Joining the JVM allocates and takes locks, so it is done before anything is suspended.
    pub fn start(env: Env, inspector: Arc<Inspector>, checked: &Object, limit: Duration) -> Result<ResumeTimer> {
        let (checked, group) = (env.global(checked)?, env.global(&*env.system_thread_group()?)?);
        let watch = Arc::new(Watch { limit, state: Mutex::default() });
        let ((announce, started), (running, closed), own_watch) = (bounded(1), bounded(0), watch.clone());
        let serve = move || {
            jvm::as_daemon_in(group, move |env| {
                if announce.send(env.current_thread().and_then(|thread| env.global(&thread))).is_ok() {
                    own_watch.keep(&inspector, &checked, &closed);
                }
            })
        };
        let cannot_start = || Failure::from("the JVM has no room for the thread that watches over a suspension");
        let handle = thread::Builder::new().spawn(serve).map_err(|_| cannot_start())?;
        let thread = started.recv().map_err(|_| cannot_start())??;
        Ok(ResumeTimer { thread, watch, running: Some((running, handle)) })
    }

    /// Comes before each suspension. After the timer has fired, there may be no other.
    pub fn watch(&self) -> Result<()> {
        lock(&self.watch.state).held_since = Some(Instant::now());
        self.ensure_not_fired()
    }

    pub fn cancel(&self) {
        lock(&self.watch.state).held_since = None;
    }

    /// Fails from before the moment at which the timer resumes the thread.
    pub fn ensure_not_fired(&self) -> Result<()> {
        if lock(&self.watch.state).has_fired { Err(overdue(self.watch.limit)) } else { Ok(()) }
    }
}

impl Watch {
    fn keep(&self, inspector: &Inspector, checked: &Object, closed: &Receiver<()>) {
        while closed.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let mut state = lock(&self.state);
            let is_overdue = state.held_since.is_some_and(|since| since.elapsed() > self.limit);
            state.has_fired |= is_overdue;
            drop(state);
            // This fails while the suspension is still under way.
            if is_overdue && inspector.resume(checked).is_ok() {
                return;
            }
        }
    }
}

impl Drop for ResumeTimer {
    fn drop(&mut self) {
        if let Some((running, handle)) = self.running.take() {
            drop(running);
            // A panic has been reported where it happened.
            let _ = handle.join();
        }
    }
}
