//! Finds the threads that are worth a check: those that keep working or waking while some of their frames stay put,
//! and those that stay in one wait.

mod glance;
mod heap;
mod history;
mod meter;
mod policy;
mod record;
mod spin;
mod spinners;
mod waiters;

use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::Conclusion;
use hangproof_trace::options::Options;
use hangproof_trace::wait::DueThread;
use rustc_hash::FxHashMap;

use crate::hold::instrument::trips::{self, Trip};
use crate::jvm::{Env, Frame, Global, Object, Result, ThreadInfo, Weak};
use crate::life::{self, Wakening};
pub use glance::glance;
use heap::HeapGauge;
pub use history::{Assessment, Cost};
use history::{History, Stay};
use meter::Throttle;
pub use policy::{Action, Role, Standing};
pub use spin::Due;
use spinners::{Spinner, Spinners};
pub use waiters::Waiters;

const SAMPLES_PER_AFTER: u32 = 10;
const SHORTEST_TICK: Duration = Duration::from_millis(10);
const LONGEST_TICK: Duration = Duration::from_millis(100);
/// Ticks are stretched so that sampling stacks takes at most this fraction of one core.
const SAMPLING_SHARE: u32 = 50;
/// More threads than this in one method take others there along into their round.
const MANY: usize = 2;
/// How long before a check the analyzer is started, to hide its start-up.
const HEAD_START: Duration = Duration::from_millis(150);

pub struct Watchdog<'t> {
    env: Env<'t>,
    options: &'t Options,
    heap: HeapGauge,
    spinners: Spinners,
    pub waiters: Waiters,
    /// By thread id.
    histories: FxHashMap<u64, (Weak, History)>,
    tick: Duration,
    throttle: Throttle,
}

/// What one tick found.
pub struct Alert {
    /// Whether there are suspects, or there soon will be.
    pub is_check_near: bool,
    pub suspects: Vec<Suspect>,
    pub waiting: Vec<DueThread>,
}

pub struct Suspect {
    pub thread: Global,
    pub id: u64,
    pub name: String,
    pub is_virtual: bool,
    pub fills_heap: bool,
    /// Whether it was seen to wait.
    pub pauses: bool,
    pub is_sleeper: bool,
    /// Newest first.
    pub stack: Vec<Frame>,
    pub due: Due,
}

impl Suspect {
    /// Whether the deepest steady frames of both are of one method.
    pub fn runs_as(&self, other: &Suspect) -> bool {
        let method =
            |it: &Suspect| it.stack.iter().rev().take(it.due.steady_depth as usize).next_back().map(|it| it.method);
        method(self) == method(other)
    }
}

impl<'t> Watchdog<'t> {
    pub fn new(env: Env<'t>, options: &'t Options) -> Result<Watchdog<'t>> {
        Ok(Watchdog {
            env,
            options,
            heap: HeapGauge::new(env)?,
            spinners: Spinners::new(env, options.after)?,
            waiters: Waiters::new(env)?,
            histories: FxHashMap::default(),
            tick: shortest_tick(options),
            throttle: Throttle::default(),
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
                return Ok(Some(Alert { is_check_near: true, suspects, waiting: Vec::new() }));
            }
            match life::sleep_until(deadline) {
                Wakening::Death => return Ok(None),
                Wakening::Collection(time) => self.heap.note_collection(self.env, time),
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
        self.spinners.note_hot_threads(self.env, deadline - start, self.heap.is_filling(self.options.after))?;
        let cost_before = meter::own_cpu_time();
        self.spinners.sample_busy_threads(self.env, start);
        let cost = meter::own_cpu_time().saturating_sub(cost_before);
        self.tick = shortest_tick(self.options).max(self.throttle.pause_after(cost, SAMPLING_SHARE));
        self.spinners.sample_sleepers(self.env)?;
        // Sampling may have taken so long that the last reading of the heap only seems to have lasted.
        life::unread_collection().into_iter().for_each(|time| self.heap.note_collection(self.env, time));
        // What an earlier invocation was found to be, and the rest that it earned, say nothing about a new one.
        self.spinners.newcomers.drain(..).for_each(|id| drop(self.histories.remove(&id)));
        self.alert().map(Some)
    }

    /// Whether the JVM would exit but for this thread and others that are meant to be endless.
    pub fn keeps_jvm_alive(&self, thread: &Object) -> bool {
        let env = self.env;
        let is_needed =
            |thread: &Object| env.thread_info(thread).is_ok_and(|it| !it.is_daemon && it.name != "DestroyJavaVM");
        let is_endless = |other: &Object| {
            let history = self.histories.get(&self.spinners.thread_id(env, other));
            env.is_same(other, thread) || history.is_some_and(|(_, history)| history.is_by_design())
        };
        is_needed(thread)
            && env.platform_threads().is_ok_and(|all| all.iter().all(|it| is_endless(it) || !is_needed(it)))
    }

    pub fn note_conclusion(
        &mut self,
        suspect: &Suspect,
        role: Role,
        conclusion: &Conclusion,
        cost: Cost,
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
        let spin = self.spinners.all.get_mut(&suspect.id).map(|spinner| &mut spinner.spin);
        let loop_depth = conclusion.loop_depth.min(suspect.due.steady_depth);
        let is_fresh = !spin.as_ref().is_some_and(|spin| spin.has_covered(loop_depth));
        let assessment =
            history.note(conclusion, (role, Stay { is_fresh, spun: suspect.due.spun }), self.options, now, cost);
        if let Some(spin) = spin {
            spin.note_check(&suspect.due, &conclusion.loop_key, now, Some(assessment.rest_until), assessment.wanted_at);
        }
        if matches!(conclusion.verdict, Verdict::Infinite | Verdict::Stuck) {
            suspect.stack.first().into_iter().for_each(trips::note_hang);
        }
        self.heap.start_afresh();
        assessment
    }

    /// A loop that breaks the analyzer must neither be held again at once, nor keep other threads from their turn.
    pub fn note_failure(&mut self, suspect: &Suspect, took: Duration) {
        if let Some(Spinner { spin, .. }) = self.spinners.all.get_mut(&suspect.id) {
            let now = Instant::now();
            spin.note_check(&suspect.due, "", now, Some(now + took * history::REST_FACTOR), None);
        }
    }

    pub fn forget_reports(&mut self, thread_id: u64) {
        self.histories.get_mut(&thread_id).into_iter().for_each(|(_, history)| history.forget_reports());
    }

    /// For a thread that has been thrown out of its loop. If it goes back in, that is a new hang.
    pub fn forget(&mut self, suspect: &Suspect) {
        self.spinners.all.remove(&suspect.id);
        self.histories.remove(&suspect.id);
    }

    fn tripped_suspects(&self) -> Result<Vec<Suspect>> {
        let (env, mut suspects) = (self.env, Vec::new());
        for Trip { thread, stack } in trips::take_fresh() {
            if is_ignored(env, self.options, &thread, &stack) {
                trips::release(env, &thread);
                continue;
            }
            suspects.push(Suspect {
                id: self.spinners.thread_id(env, &thread),
                name: env.thread_info(&thread)?.name,
                is_virtual: env.is_virtual(&thread)?,
                fills_heap: false,
                pauses: false,
                is_sleeper: false,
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
        let due = |id, spinner, early| self.due(id, spinner, early, now, fills_heap);
        let mut is_check_near = false;
        let mut is_any_due = false;
        let mut passed_over = Vec::new();
        for (&id, spinner) in &self.spinners.all {
            let Some(near) = due(id, spinner, HEAD_START.min(after / 2)) else { continue };
            // A heartbeat is not worth starting the analyzer for again.
            let is_known = spinner.is_sleeper()
                && !near.is_fresh_start
                && self.histories.get(&id).is_some_and(|(_, history)| history.is_by_design())
                && !self.keeps_jvm_alive(&spinner.thread);
            if is_known || is_ignored(env, self.options, &spinner.thread, &spinner.spin.stack()) {
                passed_over.push((id, near));
            } else {
                is_check_near = true;
                is_any_due |= due(id, spinner, Duration::ZERO).is_some();
            }
        }
        for (id, near) in passed_over {
            self.spinners.all.get_mut(&id).into_iter().for_each(|it| it.spin.note_check(&near, "", now, None, None));
        }
        let suspects = if is_any_due { self.suspects(now, fills_heap)? } else { Vec::new() };
        let waiting = self.waiters.watch(env, self.options)?;
        Ok(Alert { is_check_near: is_check_near || !waiting.is_empty(), suspects, waiting })
    }

    fn due(&self, id: u64, spinner: &Spinner, early: Duration, now: Instant, fills_heap: bool) -> Option<Due> {
        let spin = spinner.is_active().then_some(&spinner.spin)?;
        let history = self.histories.get(&id).map(|(_, history)| history);
        let is_urgent = fills_heap && !spinner.is_sleeper() && history.is_none_or(History::may_be_hurried);
        let due = spin.due(now, early, history.and_then(History::rest_until));
        due.filter(|_| !spinner.is_starting_up(self.options.after, now + early))
            .or_else(|| is_urgent.then(|| spin.due_at_once())?)
    }

    /// Threads that began to spin at about the same time, or in the same method as many others, belong in one round.
    fn suspects(&self, now: Instant, fills_heap: bool) -> Result<Vec<Suspect>> {
        let (env, mut suspects, mut early_ones) = (self.env, Vec::new(), Vec::new());
        for (&id, spinner) in &self.spinners.all {
            let history = self.histories.get(&id).map(|(_, history)| history);
            let due = |early| self.due(id, spinner, early, now, fills_heap);
            let (list, due) = match due(Duration::ZERO).or_else(|| due(self.options.after / 4)) {
                None if history.is_none() && !spinner.is_sleeper() => (&mut early_ones, spinner.spin.due_at_once()),
                due => (&mut suspects, due),
            };
            let stack = spinner.spin.stack();
            if let Some(mut due) = due
                && let Ok(ThreadInfo { name, .. }) = env.thread_info(&spinner.thread)
                && !is_ignored(env, self.options, &spinner.thread, &stack)
            {
                due.earlier_checks = history.map_or(due.earlier_checks, |it| it.earlier_checks(due.earlier_checks));
                due.is_hung = history.is_some_and(|it| it.is_still_hung(due.is_fresh_start));
                let (thread, is_sleeper) = (env.global(&spinner.thread)?, spinner.is_sleeper());
                let Spinner { is_virtual, pauses, .. } = *spinner;
                list.push(Suspect { thread, id, name, is_virtual, fills_heap, pauses, is_sleeper, stack, due });
            }
        }
        let has_many_like = |early: &Suspect| suspects.iter().filter(|it| it.runs_as(early)).nth(MANY).is_some();
        early_ones.retain(has_many_like);
        suspects.sort_by_key(|suspect| (suspect.is_sleeper, suspect.id));
        let sleepers = suspects.partition_point(|suspect| !suspect.is_sleeper);
        suspects.splice(sleepers..sleepers, early_ones);
        Ok(suspects)
    }
}

fn shortest_tick(options: &Options) -> Duration {
    (options.after / SAMPLES_PER_AFTER).clamp(SHORTEST_TICK, LONGEST_TICK)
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
