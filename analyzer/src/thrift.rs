//! Keeps a check from taking the processor or the memory that the application needs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crossbeam_channel::{RecvTimeoutError, bounded};
use rustix::process::{getpriority_process, setpriority_process};

use crate::headroom::headroom;

const INTERVAL: Duration = Duration::from_millis(10);
/// Most searches are over by then. A longer one is probably about a healthy thread, and gives way.
const TIME_AT_FULL_PRIORITY: Duration = Duration::from_millis(100);
/// More would starve it just when it is needed: while hung threads spin on every processor.
const NICENESS: i32 = 2;
/// Well within the time after which the agent takes the analyzer for stalled.
const LONGEST_BRIEF_CHECK: Duration = Duration::from_secs(20);
/// A loop's first search gives way to the glances after this long, so that there is an answer soon.
const LONGEST_FIRST_SEARCH: Duration = Duration::from_millis(1_500);
/// A growing table doubles, so this leaves room below the 300 MB that the analyzer keeps to.
const MOST_MEMORY: usize = 200 << 20;
const NO_MORE_TIME: &str = "attach had no more time for this thread: name it with --thread";
const STACK_SIZE: usize = 16 << 20;

/// What the work and its keeper tell each other.
pub struct Signals {
    /// Tells the work to stop.
    pub cancellation: Arc<AtomicBool>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    must_stop: bool,
    allowance: Option<Duration>,
    is_search_overdue: bool,
    is_search_over: bool,
}

impl Signals {
    /// Someone is waiting. A search gets only a part of the time.
    pub fn allow(&self, allowance: Option<Duration>) {
        self.change(|state| state.allowance = allowance);
    }

    /// What follows is not bound by the time for the search.
    pub fn end_search(&self) {
        self.change(|state| state.is_search_over = true);
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state);
        self.cancellation.store(state.must_stop || state.is_search_overdue && !state.is_search_over, Ordering::Relaxed);
    }
}

/// Does the work on a thread of its own, since a thread cannot take back its priority. Gives its result unless it
/// panicked, and the reason if it was told to stop.
pub fn run<T: Send>(
    is_brief: bool,
    is_first: bool,
    work: impl FnOnce(&Signals) -> T + Send,
) -> (Option<T>, Option<&'static str>) {
    let signals = &Signals { cancellation: Arc::default(), state: Mutex::default() };
    let (alive, thread_ids) = bounded(1);
    let announced_work = move || {
        let _ = alive.send(rustix::thread::gettid());
        work(signals)
    };
    // What an earlier check has freed may still be resident.
    let most_memory = MOST_MEMORY.max(resident_bytes() + MOST_MEMORY / 8);
    // Under a container's limit, the rest is for the JVM and for that doubling.
    let most_memory = headroom().map_or(most_memory, |left| most_memory.min(resident_bytes() + left / 2));
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, announced_work);
        let (started, mut eager, mut reason) = (Instant::now(), thread_ids.recv().ok().filter(|_| is_brief), None);
        let mut has_yielded = false;
        while thread_ids.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if let Some(id) = eager.take_if(|_| started.elapsed() > TIME_AT_FULL_PRIORITY) {
                let _ = getpriority_process(Some(id)).and_then(|now| setpriority_process(Some(id), now + NICENESS));
            }
            if resident_bytes() > most_memory {
                reason.get_or_insert("the search needs more memory than the analyzer may take");
            } else if is_brief && started.elapsed() > LONGEST_BRIEF_CHECK {
                reason.get_or_insert("the search took too long on this busy machine");
            }
            signals.change(|state| {
                let allowance = state.allowance.filter(|_| is_brief).unwrap_or(Duration::MAX);
                if started.elapsed() > allowance {
                    reason.get_or_insert(NO_MORE_TIME);
                }
                state.must_stop = reason.is_some();
                let time_to_search =
                    if is_first { LONGEST_FIRST_SEARCH.min(allowance / 5 * 2) } else { allowance / 4 * 3 };
                state.is_search_overdue = is_brief && started.elapsed() > time_to_search;
                has_yielded |= state.is_search_overdue && !state.is_search_over;
            });
        }
        let overdue =
            if is_first { "a first search may take only a short time, and this one needs more" } else { NO_MORE_TIME };
        (worker.ok().and_then(|worker| worker.join().ok()), has_yielded.then_some(overdue).or(reason))
    })
}

fn resident_bytes() -> usize {
    let pages = fs::read_to_string("/proc/self/statm").ok().and_then(|it| it.split(' ').nth(1)?.parse::<usize>().ok());
    pages.unwrap_or(0) * rustix::param::page_size()
}
