//! The agent's life in the JVM: its options, its thread, and the JVM's death.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use hangproof_trace::options::Options;

use crate::instrument::{self, trips};
use crate::jvm::{self, Argument, Env, Global, Object, os};
use crate::output;
use crate::rounds::{self, Ending};

const SET_UP_ERROR_STATUS: i32 = 2;
const HANG_STATUS: i32 = hangproof_trace::HANG_STATUS as i32;
/// How long shutdown hooks get under `on-hang=exit`. They may well wait for the thread that hangs.
const TIME_FOR_HOOKS: Duration = Duration::from_secs(3);
/// How long the JVM's exit waits for the agent's thread to let go of everything.
const TIME_TO_STOP: Duration = Duration::from_millis(250);

static OPTIONS: Mutex<Option<Options>> = Mutex::new(None);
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

/// Ends the process if the options are wrong. Failing the load instead would bury the reason under the JVM's lines.
pub fn configure(options: &[u8]) {
    panic::set_hook(Box::new(|panic| output::warn(format_args!("internal error: {panic}"))));
    let parsed = str::from_utf8(options)
        .map_err(|_| "the options are not valid UTF-8".to_owned())
        .and_then(|text| Options::parse(text).map_err(|error| error.to_string()))
        .and_then(|options| output::check_destinations(&options).map(|()| options));
    match parsed {
        Ok(options) => {
            if options.redact {
                output::redact_panics();
            }
            *lock(&OPTIONS) = Some(options);
        }
        Err(reason) => {
            output::warn(reason);
            os::exit_at_once(SET_UP_ERROR_STATUS);
        }
    }
}

pub fn warn_if_failed(outcome: jvm::Result<()>) {
    if let Err(failure) = outcome
        && !is_dying()
    {
        output::warn(format_args!("{failure}; the program runs on unwatched"));
    }
}

pub fn start(env: Env) {
    let start_thread = || {
        let class = env.boot_class("java.lang.Thread")?;
        let constructor = env.function(&class, c"<init>", c"(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")?;
        let (group, name) = (env.system_thread_group()?, env.new_string("hangproof")?);
        let thread =
            env.global(&*env.construct(&constructor, &[Argument::Object(&group), Argument::Object(&name)])?)?;
        env.start_agent_thread(THREAD.get_or_init(|| thread))
    };
    let options = lock(&OPTIONS).clone();
    if let Some(Err(failure)) = options.map(|options| instrument::set_up(env, &options)) {
        output::warn(format_args!("no class gets probes: {failure}"));
    }
    warn_if_failed(start_thread().inspect_err(|_| trips::close()));
}

/// The body of the agent's thread.
pub fn run(env: Env) {
    struct Running;
    impl Drop for Running {
        fn drop(&mut self) {
            trips::close();
            lock(&SIGNALS).is_running = false;
            SIGNALLED.notify_all();
        }
    }

    IS_AGENT_THREAD.set(true);
    let Some(options) = lock(&OPTIONS).take() else { return };
    lock(&SIGNALS).is_running = true;
    let running = Running;
    let ending = rounds::run(env, &options);
    drop(running);
    match ending {
        Ok(Ending::Death) => {}
        Ok(Ending::Hang) => exit_for_hang(env),
        Err(failure) => warn_if_failed(Err(failure)),
    }
}

pub fn exit_for_hang(env: Env) {
    let backstop = thread::Builder::new().spawn(|| {
        thread::sleep(TIME_FOR_HOOKS);
        os::exit_at_once(HANG_STATUS);
    });
    if backstop.is_ok()
        && let Ok(system) = env.boot_class("java.lang.System")
        && let Ok(exit) = env.static_function(&system, c"exit", c"(I)V")
    {
        // This returns only if a security manager forbids it.
        let _ = env.call(&exit, &[Argument::Int(HANG_STATUS)]);
    }
    os::exit_at_once(HANG_STATUS);
}

/// Ends the agent's thread. HotSpot delays its exit by 300 ms for any thread that is still in native code.
pub fn stop() {
    instrument::report_unmatched_patterns();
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
