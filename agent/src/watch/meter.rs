//! Which platform threads are using the processor.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use rustix::time::{ClockId, clock_gettime};

use crate::jvm::{Env, Field, Local, Object, Result, Weak, os};

/// A thread is hot if it ran for this fraction of a tick. That is little, because the machine may be overloaded and
/// the loop may yield, print or collect garbage, but it is more than a loop takes that sleeps for a millisecond.
const HOT_SHARE: u32 = 20;
/// Among very many that want the processor, a runnable thread is also hot with this fraction of its fair part.
const CROWDED_SHARE: u32 = 4;
/// Reading every thread's clock takes at most this fraction of one core, however many threads there are.
pub(super) const CENSUS_SHARE: u32 = 600;

/// Spaces a chore out so that it takes only a share of a core.
#[derive(Default)]
pub(super) struct Throttle {
    last_cost: Duration,
}

impl Throttle {
    /// One dear turn, as beside a long collection, must not blind the watchdog for many seconds.
    pub(super) fn pause_after(&mut self, cost: Duration, share: u32) -> Duration {
        cost.min(std::mem::replace(&mut self.last_cost, cost)) * share
    }
}

pub(super) struct Meter {
    thread_id: Field,
    own_id: u64,
    read_at: Instant,
    next_census: Instant,
    throttle: Throttle,
    /// The threads that were hot when last read, with the time that each had used, and when that was.
    hot: (Vec<(Weak, Duration)>, Instant),
    program_time: Duration,
    thread_times: FxHashMap<u64, Duration>,
}

impl Meter {
    pub(super) fn new(env: Env) -> Result<Meter> {
        let thread = env.current_thread()?;
        // `getId` can be overridden by the application.
        let thread_id = env.field(&env.class_of(&thread), "tid")?;
        let own_id = env.read(&thread, thread_id).bits() as u64;
        Ok(Meter {
            thread_id,
            own_id,
            read_at: Instant::now(),
            next_census: Instant::now(),
            throttle: Throttle::default(),
            hot: (Vec::new(), Instant::now()),
            program_time: Duration::ZERO,
            thread_times: FxHashMap::default(),
        })
    }

    pub(super) fn thread_id(&self, env: Env, thread: &Object) -> u64 {
        env.read(thread, self.thread_id).bits() as u64
    }

    /// Until the next census is due, this looks only at the threads that were hot last time.
    pub(super) fn hot_threads<'t>(&mut self, env: Env<'t>, tick: Duration, is_urgent: bool) -> Result<Vec<Local<'t>>> {
        let (before, since) = std::mem::replace(&mut self.hot, (Vec::new(), Instant::now()));
        let hot = if is_urgent || Instant::now() >= self.next_census {
            let (start, hot) = (own_cpu_time(), self.census(env, tick)?);
            self.next_census =
                Instant::now() + self.throttle.pause_after(own_cpu_time().saturating_sub(start), CENSUS_SHARE);
            hot
        } else {
            let is_still_hot =
                |thread: &Local, used| env.cpu_time(thread).is_ok_and(|now| now >= used + since.elapsed() / HOT_SHARE);
            before
                .iter()
                .filter_map(|(thread, used)| env.upgrade(thread).filter(|it| is_still_hot(it, *used)))
                .collect()
        };
        self.hot.0.extend(hot.iter().filter_map(|thread| env.weak(thread).ok().zip(env.cpu_time(thread).ok())));
        Ok(hot)
    }

    /// While the whole program is idle, this does not enter the JVM.
    pub(super) fn census<'t>(&mut self, env: Env<'t>, tick: Duration) -> Result<Vec<Local<'t>>> {
        // A long check stretches the tick. Every thread that served one request meanwhile would otherwise look hot.
        let interval = tick.max(std::mem::replace(&mut self.read_at, Instant::now()).elapsed());
        let program_time = cpu_time(ClockId::ProcessCPUTime).saturating_sub(own_cpu_time());
        if program_time.saturating_sub(std::mem::replace(&mut self.program_time, program_time)) < interval / HOT_SHARE {
            return Ok(Vec::new());
        }
        let crowding = os::crowding();
        let before = std::mem::take(&mut self.thread_times);
        let mut threads = env.platform_threads()?;
        self.thread_times.reserve(threads.len());
        threads.retain(|thread| {
            let (id, Ok(time)) = (self.thread_id(env, thread), env.cpu_time(thread)) else { return false };
            self.thread_times.insert(id, time);
            let used = time.saturating_sub(before.get(&id).copied().unwrap_or_default());
            id != self.own_id && is_hot(used, interval, crowding, || env.thread_state(thread).is_running_java())
        });
        Ok(threads)
    }
}

fn is_hot(used: Duration, interval: Duration, crowding: u32, is_runnable: impl FnOnce() -> bool) -> bool {
    used >= interval / HOT_SHARE || used >= interval / (CROWDED_SHARE * crowding) && is_runnable()
}

pub(super) fn own_cpu_time() -> Duration {
    cpu_time(ClockId::ThreadCPUTime)
}

fn cpu_time(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_chore_that_stays_dear_is_spaced_out() {
        let mut throttle = Throttle::default();
        let pauses =
            [1, 1, 20, 1, 20, 20].map(|cost| throttle.pause_after(Duration::from_millis(cost), 600).as_millis());
        assert_eq!(pauses, [0, 600, 600, 600, 600, 12_000]);
    }

    #[test]
    fn a_fiftieth_of_a_processor_is_hot_only_for_a_thread_that_has_to_queue_for_it() {
        let is_hot = |crowding, is_runnable| {
            is_hot(Duration::from_millis(2), Duration::from_millis(100), crowding, || is_runnable)
        };
        assert_eq!([is_hot(50, true), is_hot(50, false), is_hot(2, true)], [true, false, false]);
    }
}
