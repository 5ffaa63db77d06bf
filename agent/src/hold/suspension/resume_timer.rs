//! Resumes a suspended thread when the thread that checks it cannot.
//!
//! That one calls into the JVM, where it may come to wait for the very thread that it has suspended: an allocation may
//! want the collector, which a JNI critical section holds up.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use crate::hold::overdue;
use crate::jdk::own_threads;
use crate::jvm::{Env, Global, Inspector, Object, Result};
use crate::life::{self, lock};

const INTERVAL: Duration = Duration::from_millis(20);

/// Its thread has left the JVM by the time that this is dropped.
pub struct ResumeTimer<'t> {
    env: Env<'t>,
    pub thread: Global,
    watch: Arc<Watch>,
    /// Closing the channel ends the thread.
    running: Option<Sender<()>>,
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

impl<'t> ResumeTimer<'t> {
    /// Starting a thread allocates and takes locks, so it is done before anything is suspended.
    pub fn start(
        env: Env<'t>,
        inspector: Arc<Inspector>,
        checked: &Object,
        limit: Duration,
    ) -> Result<ResumeTimer<'t>> {
        let (checked, thread) = (env.global(checked)?, own_threads::new_thread(env)?);
        let watch = Arc::new(Watch { limit, state: Mutex::default() });
        let ((running, closed), own_watch) = (bounded(0), watch.clone());
        env.start_agent_thread(&thread, Box::new(move |_| own_watch.keep(&inspector, &checked, &closed)))
            .map_err(|_| "the JVM has no room for the thread that watches over a suspension")?;
        Ok(ResumeTimer { env, thread, watch, running: Some(running) })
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

impl Drop for ResumeTimer<'_> {
    fn drop(&mut self) {
        self.running = None;
        while self.env.thread_state(&self.thread).is_alive() && !life::is_dying() {
            thread::sleep(Duration::from_micros(200));
        }
    }
}
