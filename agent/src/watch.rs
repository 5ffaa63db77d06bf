//! Finds the threads that are worth a check: those that keep using the processor while some of their frames stay put.

mod glance;
mod heap;
mod history;
mod meter;
mod policy;
mod spin;

use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::Conclusion;
use hangproof_trace::options::Options;
use rustc_hash::FxHashMap;

use crate::hold::instrument::trips::{self, Trip};
use crate::hold::junit::Test;
use crate::jvm::{Env, Frame, Global, Object, Result, Weak};
use crate::life::{self, Wakening};
pub use glance::glance;
use heap::HeapGauge;
pub use history::Assessment;
use history::History;
use meter::Meter;
pub use policy::{Action, Standing};
pub use spin::Due;
use spin::Spin;

const SAMPLES_PER_AFTER: u32 = 10;
const SHORTEST_TICK: Duration = Duration::from_millis(10);
const LONGEST_TICK: Duration = Duration::from_millis(100);
/// Ticks are stretched so that sampling stacks takes at most this fraction of one core.
const SAMPLING_SHARE: u32 = 50;
/// A spin ends after this many ticks in a row in which its thread was not at work.
const COOL_TICKS: u32 = 4;
/// How long before a check the analyzer is started, to hide its start-up.
const HEAD_START: Duration = Duration::from_millis(150);

pub struct Watchdog<'t> {
    env: Env<'t>,
    options: &'t Options,
    meter: Meter,
    heap: HeapGauge,
    /// By thread id, as are the histories.
    spinners: FxHashMap<u64, Spinner>,
    histories: FxHashMap<u64, (Weak, History)>,
    tick: Duration,
}

struct Spinner {
    thread: Global,
    is_virtual: bool,
    spin: Spin,
    cool_ticks: u32,
}

/// What one tick found.
pub struct Alert {
    /// Whether there are suspects, or there soon will be.
    pub is_check_near: bool,
    pub suspects: Vec<Suspect>,
}

pub struct Suspect {
    pub thread: Global,
    pub id: u64,
    pub name: String,
    pub is_virtual: bool,
    pub fills_heap: bool,
    /// Newest first.
    pub stack: Vec<Frame>,
    pub due: Due,
}

impl<'t> Watchdog<'t> {
    pub fn new(env: Env<'t>, options: &'t Options) -> Result<Watchdog<'t>> {
        Ok(Watchdog {
            env,
            options,
            meter: Meter::new(env)?,
            heap: HeapGauge::new(env)?,
            spinners: FxHashMap::default(),
            histories: FxHashMap::default(),
            tick: shortest_tick(options),
        })
    }

    /// Sleeps for one tick and samples. `None` once the JVM is exiting. The time between calls, in which threads are
    /// checked, does not count as time spun.
    pub fn next_alert(&mut self) -> Result<Option<Alert>> {
        let start = Instant::now();
        let mut deadline = start + self.tick;
        loop {
            let suspects = self.tripped_suspects()?;
            if !suspects.is_empty() {
                return Ok(Some(Alert { is_check_near: true, suspects }));
            }
            match life::sleep_until(deadline) {
                Wakening::Death => return Ok(None),
                Wakening::Collection => self.heap.note_collection(self.env),
                Wakening::Trip => continue,
                Wakening::Deadline => break,
            }
            if self.heap.is_filling(self.options.after) {
                deadline = deadline.min(start + SHORTEST_TICK);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        self.note_hot_threads(deadline - start)?;
        let cost_before = meter::own_cpu_time();
        self.sample_stacks(start);
        let cost = meter::own_cpu_time().saturating_sub(cost_before);
        self.tick = shortest_tick(self.options).max(cost * SAMPLING_SHARE);
        self.alert().map(Some)
    }

    pub fn note_conclusion(
        &mut self,
        suspect: &Suspect,
        test: Option<Test>,
        conclusion: &Conclusion,
        took: Duration,
    ) -> Assessment {
        let env = self.env;
        self.histories
            .retain(|_, (thread, _)| env.upgrade(thread).is_some_and(|thread| env.thread_state(&thread).is_alive()));
        if !self.histories.contains_key(&suspect.id)
            && let Ok(thread) = env.weak(&suspect.thread)
        {
            self.histories.insert(suspect.id, (thread, History::default()));
        }
        let now = Instant::now();
        let mut unkept = History::default();
        let history = self.histories.get_mut(&suspect.id).map_or(&mut unkept, |(_, history)| history);
        history.turn_to(test);
        let spin = self.spinners.get_mut(&suspect.id).map(|spinner| &mut spinner.spin);
        let loop_depth = conclusion.loop_depth.min(suspect.due.steady_depth);
        let is_fresh = !spin.as_ref().is_some_and(|spin| spin.has_covered(loop_depth));
        let assessment = history.note(conclusion, is_fresh, self.options, now, took);
        if let Some(spin) = spin {
            spin.note_check(
                &suspect.due,
                &conclusion.loop_key,
                now,
                history.rest_until(),
                assessment.action.grace_ends(),
            );
        }
        if matches!(conclusion.verdict, Verdict::Infinite | Verdict::Stuck) {
            suspect.stack.first().into_iter().for_each(trips::note_hang);
        }
        self.heap.start_afresh();
        assessment
    }

    /// A loop that breaks the analyzer must neither be held again at once, nor keep other threads from their turn.
    pub fn note_failure(&mut self, suspect: &Suspect, took: Duration) {
        if let Some(Spinner { spin, .. }) = self.spinners.get_mut(&suspect.id) {
            let now = Instant::now();
            spin.note_check(&suspect.due, "", now, Some(now + took * history::REST_FACTOR), None);
        }
    }

    pub fn forget_reports(&mut self, thread_id: u64) {
        self.histories.get_mut(&thread_id).into_iter().for_each(|(_, history)| history.forget_reports());
    }

    /// For a thread that has been thrown out of its loop. If it goes back in, that is a new hang.
    pub fn forget(&mut self, suspect: &Suspect) {
        self.spinners.remove(&suspect.id);
        self.histories.remove(&suspect.id);
    }

    fn note_hot_threads(&mut self, tick: Duration) -> Result<()> {
        let env = self.env;
        self.spinners.values_mut().for_each(|spinner| spinner.cool_ticks += 1);
        for carrier in self.meter.hot_threads(env, tick, self.heap.is_filling(self.options.after))? {
            let mounted = env.mounted_thread(&carrier);
            let thread = mounted.as_deref().unwrap_or(&carrier);
            let id = self.meter.thread_id(env, thread);
            if let Some(spinner) = self.spinners.get_mut(&id) {
                spinner.cool_ticks = 0;
            } else {
                let (thread, spin) = (env.global(thread)?, Spin::new(self.options.after));
                self.spinners.insert(id, Spinner { thread, is_virtual: mounted.is_some(), spin, cool_ticks: 0 });
            }
        }
        Ok(())
    }

    fn sample_stacks(&mut self, last_sampled: Instant) {
        let env = self.env;
        self.spinners.retain(|_, spinner| {
            // A thread that only the collector or the scheduler keeps from running is still at work.
            if spinner.cool_ticks > 0 && env.thread_state(&spinner.thread).is_running_java() {
                spinner.cool_ticks = 0;
            }
            if spinner.cool_ticks > 0 {
                return spinner.cool_ticks < COOL_TICKS;
            }
            let Ok(stack) = env.whole_stack(&spinner.thread, spinner.spin.depth()) else { return false };
            spinner.spin.note_sample(&stack, last_sampled.elapsed());
            stack.first().is_some_and(|newest| !awaits_collector(env, newest))
        });
    }

    fn tripped_suspects(&self) -> Result<Vec<Suspect>> {
        let (env, mut suspects) = (self.env, Vec::new());
        for Trip { thread, stack } in trips::take_fresh() {
            if is_ignored(env, self.options, &thread, &stack) {
                trips::release(env, &thread);
                continue;
            }
            suspects.push(Suspect {
                id: self.meter.thread_id(env, &thread),
                name: env.thread_info(&thread)?.name,
                is_virtual: env.class_name(&env.class_of(&thread))? == "java.lang.VirtualThread",
                fills_heap: false,
                due: Due::by_count(stack.len() as u32),
                thread,
                stack,
            });
        }
        Ok(suspects)
    }

    fn alert(&mut self) -> Result<Alert> {
        let (env, after, now) = (self.env, self.options.after, Instant::now());
        let fills_heap = self.heap.is_filling(after);
        let due = |id: u64, spinner: &Spinner, early: Duration| {
            let spin = (spinner.cool_ticks == 0).then_some(&spinner.spin)?;
            let history = self.histories.get(&id).map(|(_, history)| history);
            let is_urgent = fills_heap && history.is_none_or(History::may_be_hurried);
            spin.due(now, early, history.and_then(History::rest_until))
                .or_else(|| is_urgent.then(|| spin.due_at_once())?)
        };
        let mut is_check_near = false;
        let mut is_any_due = false;
        for (&id, spinner) in &mut self.spinners {
            let Some(near) = due(id, spinner, HEAD_START.min(after / 2)) else { continue };
            if is_ignored(env, self.options, &spinner.thread, &spinner.spin.stack()) {
                spinner.spin.note_check(&near, "", now, None, None);
            } else {
                is_check_near = true;
                is_any_due |= due(id, spinner, Duration::ZERO).is_some();
            }
        }
        let mut suspects = Vec::new();
        // Threads that began to spin at about the same time belong in the same round.
        for (&id, spinner) in self.spinners.iter().filter(|_| is_any_due) {
            if let Some(mut due) = due(id, spinner, Duration::ZERO).or_else(|| due(id, spinner, after / 4))
                && let Ok(info) = env.thread_info(&spinner.thread)
                && !is_ignored(env, self.options, &spinner.thread, &spinner.spin.stack())
            {
                let history = self.histories.get(&id).map(|(_, history)| history);
                due.earlier_checks = history.map_or(due.earlier_checks, |it| it.earlier_checks(due.earlier_checks));
                let (thread, stack) = (env.global(&spinner.thread)?, spinner.spin.stack());
                suspects.push(Suspect {
                    thread,
                    id,
                    name: info.name,
                    is_virtual: spinner.is_virtual,
                    fills_heap,
                    stack,
                    due,
                });
            }
        }
        suspects.sort_by_key(|suspect| suspect.id);
        Ok(Alert { is_check_near, suspects })
    }
}

fn shortest_tick(options: &Options) -> Duration {
    (options.after / SAMPLES_PER_AFTER).clamp(SHORTEST_TICK, LONGEST_TICK)
}

/// The Reference Handler counts as running Java code while it sleeps in this native method, and would give no step.
fn awaits_collector(env: Env, frame: &Frame) -> bool {
    frame.pc == 0 && env.describe_method(frame.method).is_ok_and(|method| method.name == "waitForReferencePendingList")
}

fn is_ignored(env: Env, options: &Options, thread: &Object, stack: &[Frame]) -> bool {
    let matches =
        |name: Result<String>| name.is_ok_and(|name| options.ignore.iter().any(|pattern| pattern.matches(&name)));
    let method_name = |frame: &Frame| {
        Ok(format!(
            "{}.{}",
            env.class_name(&*env.declaring_class(frame.method)?)?,
            env.describe_method(frame.method)?.name
        ))
    };
    !options.ignore.is_empty()
        && (matches(env.thread_info(thread).map(|info| info.name)) || stack.iter().map(method_name).any(matches))
}
