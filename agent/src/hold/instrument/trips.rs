//! Threads whose loop counter has come to the count of `after`. Each waits there until its check has begun, so a
//! check starts at the same iteration in every run.

use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use crossbeam_channel::Sender;
use rustc_hash::FxHashMap;

use super::Originals;
use crate::jvm::{Env, Frame, Global, Object, Result};
use crate::life::{self, lock};

/// A loop that trips this often without hanging is from then on checked only when its trips have doubled.
const EAGER_TRIPS: u64 = 8;
/// No fault of the agent's thread may hold a thread for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

static TRIPS: LazyLock<Mutex<Trips>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Trips {
    /// Those that the watchdog has yet to hear of.
    fresh: Vec<Trip>,
    /// Dropping the sender lets the thread go on.
    waiting: Vec<(Global, Sender<()>)>,
    /// By the counter's place.
    counts: FxHashMap<Frame, u64>,
    /// A thread does not wait for a check while it is in one.
    checked: Option<Global>,
    is_closed: bool,
}

pub struct Trip {
    pub thread: Global,
    /// Newest first. The first is the loop's frame.
    pub stack: Vec<Frame>,
}

/// Marks a thread as being checked.
pub struct Turn(());

/// Runs on the thread whose counter has tripped.
pub fn on_trip(env: Env) -> Result<()> {
    if !super::is_on() || life::is_agent_thread() {
        return Ok(());
    }
    let thread = env.current_thread()?;
    let stack = Originals::default().own_frames(env, &env.whole_stack(&thread, 0)?).to_vec();
    let (sender, receiver) = crossbeam_channel::bounded(0);
    let mut trips = lock(&TRIPS);
    if trips.is_closed || trips.checked.as_ref().is_some_and(|checked| env.is_same(checked, &thread)) {
        return Ok(());
    }
    let count = trips.counts.entry(*stack.first().ok_or("the counter has no frame")?).or_default();
    *count += 1;
    if *count <= EAGER_TRIPS || count.is_power_of_two() {
        let trip = Trip { thread: env.global(&thread)?, stack };
        trips.waiting.push((env.global(&thread)?, sender));
        trips.fresh.push(trip);
        drop(trips);
        life::note_trip();
        // Nothing is ever sent.
        let _ = receiver.recv_timeout(LONGEST_WAIT);
    }
    Ok(())
}

pub fn take_fresh() -> Vec<Trip> {
    std::mem::take(&mut lock(&TRIPS).fresh)
}

/// Lets the thread go on, if it waits.
pub fn release(env: Env, thread: &Object) {
    let mut trips = lock(&TRIPS);
    trips.fresh.retain(|trip| !env.is_same(&trip.thread, thread));
    trips.waiting.retain(|(waiting, _)| !env.is_same(waiting, thread));
}

/// The counter at this place has led to a hang, so its next trips are worth a check too.
pub fn note_hang(place: &Frame) {
    lock(&TRIPS).counts.remove(place);
}

/// Lets every thread go on, now and in future.
pub fn close() {
    *lock(&TRIPS) = Trips { is_closed: true, ..Trips::default() };
}

impl Turn {
    /// The thread must already be stepping, so that it is held before it takes another iteration.
    pub fn begin(env: Env, thread: &Object) -> Turn {
        lock(&TRIPS).checked = env.global(thread).ok();
        release(env, thread);
        Turn(())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        lock(&TRIPS).checked = None;
    }
}
