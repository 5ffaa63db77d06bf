//! The threads that are being watched: those that use the processor, and those that keep waking from `Thread.sleep`.

use std::collections::hash_map::Entry;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::meter::{CENSUS_SHARE, Meter, Throttle, own_cpu_time};
use super::spin::Spin;
use crate::hold::junit::{self, Test};
use crate::jvm::{Env, Frame, Global, Method, Object, Result};

/// A thread is dropped after this many looks in a row in which it was neither at work nor asleep.
const COOL_TICKS: u32 = 4;
/// A sleeper that has woken less often than this may just be taking one long sleep.
const LEAST_WAKES: u32 = 2;
const SLEEPER_CENSUSES_PER_AFTER: u32 = 4;
/// A loop may look for a missing class for ever, so loading excuses a thread only for this many times `after`.
const LONGEST_START_UP: u32 = 5;

pub(super) struct Spinners {
    /// By thread id.
    pub all: FxHashMap<u64, Spinner>,
    /// The ids of those that have begun something new since this was last emptied.
    pub newcomers: Vec<u64>,
    meter: Meter,
    after: Duration,
    load_class: Method,
    last_sleeper_census: Instant,
    next_sleeper_census: Instant,
    sleeper_throttle: Throttle,
}

pub(super) struct Spinner {
    pub thread: Global,
    pub is_virtual: bool,
    pub spin: Spin,
    /// Whether it was ever seen to wait.
    pub pauses: bool,
    /// Set while it does little but sleep.
    sleep: Option<Sleep>,
    cool_ticks: u32,
    test: Option<Test>,
    /// When it was last seen to load a class.
    last_loading: Option<Instant>,
}

#[derive(Default)]
struct Sleep {
    time_used: Duration,
    wakes: u32,
}

impl Spinner {
    pub fn is_sleeper(&self) -> bool {
        self.sleep.is_some()
    }

    pub fn is_active(&self) -> bool {
        self.cool_ticks == 0 && self.sleep.as_ref().is_none_or(|sleep| sleep.wakes > LEAST_WAKES)
    }

    /// Whether it is still coming to new code, as a program that starts does. No loop that began since is due yet.
    pub fn is_starting_up(&self, after: Duration, time: Instant) -> bool {
        self.last_loading.is_some_and(|seen| time < seen + after) && self.spin.age() < after * LONGEST_START_UP
    }

    /// False if the thread is not worth watching. Says whether another test has begun in `is_new`.
    fn sample(&mut self, env: Env, after: Duration, load_class: Method, elapsed: Duration, is_new: &mut bool) -> bool {
        // The stacks of two tests can look alike.
        let test = junit::test_of(env, &self.thread);
        if std::mem::replace(&mut self.test, test) != test {
            (self.spin, *is_new) = (Spin::new(after), true);
        }
        let Ok(stack) = env.whole_stack(&self.thread, self.spin.depth()) else { return false };
        self.spin.note_sample(&stack, elapsed);
        if stack.iter().any(|frame| frame.method == load_class) {
            self.last_loading = Some(Instant::now());
        }
        stack.first().is_some_and(|newest| !awaits_collector(env, newest))
    }
}

impl Spinners {
    pub fn new(env: Env, after: Duration) -> Result<Spinners> {
        let (now, loader) = (Instant::now(), env.boot_class("java.lang.ClassLoader")?);
        Ok(Spinners {
            load_class: env.function(&loader, c"loadClass", c"(Ljava/lang/String;)Ljava/lang/Class;")?.method(),
            all: FxHashMap::default(),
            newcomers: Vec::new(),
            meter: Meter::new(env)?,
            after,
            last_sleeper_census: now,
            sleeper_throttle: Throttle::default(),
            next_sleeper_census: now + after / SLEEPER_CENSUSES_PER_AFTER,
        })
    }

    pub fn thread_id(&self, env: Env, thread: &Object) -> u64 {
        self.meter.thread_id(env, thread)
    }

    pub fn note_hot_threads(&mut self, env: Env, tick: Duration, is_urgent: bool) -> Result<()> {
        self.all.values_mut().filter(|spinner| !spinner.is_sleeper()).for_each(|spinner| spinner.cool_ticks += 1);
        for carrier in self.meter.hot_threads(env, tick, is_urgent)? {
            let mounted = env.mounted_thread(&carrier);
            let spinner = self.enter(env, mounted.as_deref().unwrap_or(&carrier), mounted.is_some())?;
            (spinner.cool_ticks, spinner.sleep) = (0, None);
        }
        Ok(())
    }

    pub fn sample_busy_threads(&mut self, env: Env, last_sampled: Instant) {
        self.all.retain(|&id, spinner| {
            if spinner.is_sleeper() {
                return true;
            }
            let state = env.thread_state(&spinner.thread);
            spinner.pauses |= state.is_waiting();
            // A thread that only the collector or the scheduler keeps from running is still at work.
            if state.is_running_java() {
                spinner.cool_ticks = 0;
            } else if spinner.cool_ticks > 0 && state.is_sleeping() && !spinner.is_virtual {
                (spinner.cool_ticks, spinner.sleep) = (0, Some(Sleep::default()));
            }
            // Even a cool thread is sampled, to see whether it has returned from what it was doing.
            let (elapsed, mut is_new) =
                (if spinner.cool_ticks == 0 { last_sampled.elapsed() } else { Duration::ZERO }, false);
            let is_kept = spinner.cool_ticks < COOL_TICKS
                && spinner.sample(env, self.after, self.load_class, elapsed, &mut is_new);
            self.newcomers.extend(is_new.then_some(id));
            is_kept
        });
    }

    /// Does nothing unless it is time for that.
    pub fn sample_sleepers(&mut self, env: Env) -> Result<()> {
        let (now, cost_before) = (Instant::now(), own_cpu_time());
        if now < self.next_sleeper_census {
            return Ok(());
        }
        for thread in env.platform_threads()?.iter().filter(|thread| env.thread_state(thread).is_sleeping()) {
            if !self.all.contains_key(&self.thread_id(env, thread)) {
                self.enter(env, thread, false)?.sleep = Some(Sleep::default());
            }
        }
        let elapsed = now - std::mem::replace(&mut self.last_sleeper_census, now);
        self.all.retain(|&id, spinner| {
            let Some(sleep) = &mut spinner.sleep else { return true };
            let Ok(time_used) = env.cpu_time(&spinner.thread) else { return false };
            let has_woken = std::mem::replace(&mut sleep.time_used, time_used) != time_used;
            sleep.wakes += u32::from(has_woken);
            spinner.pauses = true;
            spinner.cool_ticks =
                if env.thread_state(&spinner.thread).is_sleeping() { 0 } else { spinner.cool_ticks + 1 };
            if !has_woken {
                spinner.spin.note_sample(&spinner.spin.stack(), elapsed);
            }
            let mut is_new = false;
            let is_kept = spinner.cool_ticks < COOL_TICKS
                && (!has_woken || spinner.sample(env, self.after, self.load_class, elapsed, &mut is_new));
            self.newcomers.extend(is_new.then_some(id));
            is_kept
        });
        let cost = own_cpu_time().saturating_sub(cost_before);
        self.next_sleeper_census =
            now + (self.after / SLEEPER_CENSUSES_PER_AFTER).max(self.sleeper_throttle.pause_after(cost, CENSUS_SHARE));
        Ok(())
    }

    fn enter(&mut self, env: Env, thread: &Object, is_virtual: bool) -> Result<&mut Spinner> {
        let id = self.thread_id(env, thread);
        Ok(match self.all.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                self.newcomers.push(id);
                let (thread, spin) = (env.global(thread)?, Spin::new(self.after));
                place.insert(Spinner {
                    thread,
                    is_virtual,
                    spin,
                    pauses: false,
                    sleep: None,
                    cool_ticks: 0,
                    test: None,
                    last_loading: None,
                })
            }
        })
    }
}

/// The Reference Handler counts as running Java code while it sleeps in this native method, and would give no step.
pub(super) fn awaits_collector(env: Env, frame: &Frame) -> bool {
    frame.pc == 0 && env.describe_method(frame.method).is_ok_and(|method| method.name == "waitForReferencePendingList")
}
