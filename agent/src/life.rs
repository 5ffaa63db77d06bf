//! The agent's life in the JVM: its thread, what wakes that thread, and the JVM's death.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased};

use crate::jvm::{Env, Global, Object, Result};

/// How long the JVM's exit waits for the agent's thread to let go of everything.
const TIME_TO_STOP: Duration = Duration::from_millis(250);

static THREAD: OnceLock<Global> = OnceLock::new();
static IS_DYING: AtomicBool = AtomicBool::new(false);
static SIGNALS: LazyLock<Signals> = LazyLock::new(Signals::new);
/// Is closed when the agent's thread has ended its work.
static STOPPED: OnceLock<Receiver<()>> = OnceLock::new();

thread_local! {
    static IS_AGENT_THREAD: Cell<bool> = const { Cell::new(false) };
}

struct Signals {
    /// Each holds one signal at most, so that those which nobody has heard yet count as one.
    collections: (Sender<Instant>, Receiver<Instant>),
    trips: (Sender<()>, Receiver<()>),
    /// Dropping this closes `death`, which wakes every sleeper.
    life: Mutex<Option<Sender<()>>>,
    death: Receiver<()>,
}

impl Signals {
    fn new() -> Signals {
        let (life, death) = bounded(0);
        Signals { collections: bounded(1), trips: bounded(1), life: Mutex::new(Some(life)), death }
    }
}

pub enum Wakening {
    Deadline,
    /// With the time at which it ended.
    Collection(Instant),
    /// A loop counter has come to the count of `after`.
    Trip,
    Death,
}

/// Locks a mutex whose contents stay usable after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the agent's thread as this unstarted `Thread`.
pub fn start_thread(env: Env, thread: Global, body: fn(Env)) -> Result<()> {
    env.start_agent_thread(THREAD.get_or_init(|| thread), Box::new(body))
}

/// Marks the agent's thread as at work. The JVM's exit waits a little for this to be dropped.
pub struct Running {
    _stopped: Sender<()>,
}

impl Running {
    pub fn begin() -> Running {
        IS_AGENT_THREAD.set(true);
        let (sender, receiver) = bounded(0);
        STOPPED.get_or_init(|| receiver);
        Running { _stopped: sender }
    }
}

/// Ends the agent's thread. HotSpot delays its exit by 300 ms for any thread that is still in native code.
pub fn stop() {
    IS_DYING.store(true, Ordering::SeqCst);
    lock(&SIGNALS.life).take();
    if let Some(stopped) = STOPPED.get() {
        // Nothing is ever sent.
        let _ = stopped.recv_timeout(TIME_TO_STOP);
    }
}

/// Other agents' transformers see the JDK's classes that the agent's thread loads, and may have counters.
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

/// Runs inside the collector's pause, so it must not wait.
pub fn note_collection() {
    let _ = SIGNALS.collections.0.try_send(Instant::now());
}

pub fn note_trip() {
    let _ = SIGNALS.trips.0.try_send(());
}

/// Ends early only if the JVM exits.
pub fn nap(time: Duration) {
    let _ = SIGNALS.death.recv_timeout(time);
}

pub fn sleep_until(deadline: Instant) -> Wakening {
    select_biased! {
        recv(SIGNALS.death) -> _ => Wakening::Death,
        recv(SIGNALS.trips.1) -> _ => Wakening::Trip,
        recv(SIGNALS.collections.1) -> time => Wakening::Collection(time.unwrap_or_else(|_| Instant::now())),
        default(deadline.saturating_duration_since(Instant::now())) => Wakening::Deadline,
    }
}

/// When a collection ended that has woken nobody yet.
pub fn unread_collection() -> Option<Instant> {
    SIGNALS.collections.1.try_recv().ok()
}
