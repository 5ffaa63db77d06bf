//! The agent's life in the JVM: its thread, what wakes that thread, and the JVM's death.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::jvm::{Env, Global, Object, Result};

/// How long the JVM's exit waits for the agent's thread to let go of everything.
const TIME_TO_STOP: Duration = Duration::from_millis(250);

static THREAD: OnceLock<Global> = OnceLock::new();
static IS_DYING: AtomicBool = AtomicBool::new(false);
static SIGNALS: Mutex<Signals> = Mutex::new(Signals { is_running: false, has_collected: false, has_tripped: false });
static SIGNALLED: Condvar = Condvar::new();

thread_local! {
    static IS_AGENT_THREAD: Cell<bool> = const { Cell::new(false) };
}

struct Signals {
    is_running: bool,
    has_collected: bool,
    has_tripped: bool,
}

pub enum Wakening {
    Deadline,
    Collection,
    /// A loop counter has come to the count of `after`.
    Trip,
    Death,
}

/// Locks a mutex whose contents stay usable after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the JVM's callback for the agent's thread as this unstarted `Thread`.
pub fn start_thread(env: Env, thread: Global) -> Result<()> {
    env.start_agent_thread(THREAD.get_or_init(|| thread))
}

/// Marks the agent's thread as at work. The JVM's exit waits a little for this to be dropped.
pub struct Running(());

impl Running {
    pub fn begin() -> Running {
        IS_AGENT_THREAD.set(true);
        lock(&SIGNALS).is_running = true;
        Running(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        lock(&SIGNALS).is_running = false;
        SIGNALLED.notify_all();
    }
}

/// Ends the agent's thread. HotSpot delays its exit by 300 ms for any thread that is still in native code.
pub fn stop() {
    let signals = lock(&SIGNALS);
    IS_DYING.store(true, Ordering::SeqCst);
    SIGNALLED.notify_all();
    drop(SIGNALLED.wait_timeout_while(signals, TIME_TO_STOP, |signals| signals.is_running));
}

/// Other agents' transformers run on the agent's thread, and may have counters.
pub fn is_agent_thread() -> bool {
    IS_AGENT_THREAD.get()
}

/// For a thread that the JVM lends to the agent.
pub fn as_agent_thread<T>(work: impl FnOnce() -> T) -> T {
    IS_AGENT_THREAD.set(true);
    let result = work();
    IS_AGENT_THREAD.set(false);
    result
}

/// Whether it is the agent's thread, or the one that is asking.
pub fn is_own_thread(env: Env, thread: &Object) -> bool {
    THREAD.get().is_some_and(|own| env.is_same(own, thread))
        || env.current_thread().is_ok_and(|current| env.is_same(&current, thread))
}

pub fn is_dying() -> bool {
    IS_DYING.load(Ordering::SeqCst)
}

/// Runs inside the collector's pause. The lock is never held across a call into the JVM.
pub fn note_collection() {
    lock(&SIGNALS).has_collected = true;
    SIGNALLED.notify_all();
}

pub fn note_trip() {
    lock(&SIGNALS).has_tripped = true;
    SIGNALLED.notify_all();
}

/// Ends early only if the JVM exits.
pub fn nap(time: Duration) {
    drop(SIGNALLED.wait_timeout_while(lock(&SIGNALS), time, |_| !is_dying()));
}

pub fn sleep_until(deadline: Instant) -> Wakening {
    let timeout = deadline.saturating_duration_since(Instant::now());
    let is_quiet = |signals: &mut Signals| !signals.has_collected && !signals.has_tripped && !is_dying();
    let waited = SIGNALLED.wait_timeout_while(lock(&SIGNALS), timeout, is_quiet);
    let (mut signals, _) = waited.unwrap_or_else(PoisonError::into_inner);
    if is_dying() {
        Wakening::Death
    } else if std::mem::take(&mut signals.has_tripped) {
        Wakening::Trip
    } else if std::mem::take(&mut signals.has_collected) {
        Wakening::Collection
    } else {
        Wakening::Deadline
    }
}
