//! Holds one thread in its single-step callback, and records the steps that it is let take.
//!
//! This file is the agent thread's side, and [`callback`] and [`probes`] are the held thread's. They meet in one
//! [`Session`] behind one lock. A held thread lets itself go when the session disappears or its deadline passes, so
//! no fault of the agent's thread can hold it for ever. Plans and runs speak of the code as it is without probes.

mod callback;
mod follower;
mod plan;
mod probes;
mod stack_guard;
mod steps;
mod tracker;

use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hangproof_trace::event::{self, Conclusion};
use hangproof_trace::fact::Stance;

pub use callback::on_step;
pub use plan::{Goal, Plan};
pub use probes::on_probe;

use super::instrument::{Gate, Originals};
use super::{Hold, Progress, Record, junit};
use crate::jdk::frames::LiveFrame;
use crate::jdk::{Jdk, typed_frames};
use crate::jvm::{Argument, Env, Failure, Frame, Global, Inspector, Method, Object, Result};
use crate::life::lock;
use probes::Probes;
use stack_guard::StackGuard;
use steps::Sites;
use tracker::Tracker;

/// How often the steps so far are passed on.
const DRAIN_INTERVAL: Duration = Duration::from_millis(2);
/// How long past its time a thread may sleep, wait or stay in native code.
const GRACE_WHEN_BLOCKED: Duration = Duration::from_secs(1);
/// How long past its time a thread may be kept from running by the collector or a busy machine.
const GRACE_WHEN_RUNNABLE: Duration = Duration::from_secs(5);
const TIME_TO_FIRST_STEP: Duration = Duration::from_millis(200);
const ERRAND_LIMIT: Duration = Duration::from_secs(10);
/// How long after the check's deadline the thread lets itself go.
const RELEASE_MARGIN: Duration = Duration::from_secs(1);

static SESSION: Mutex<Option<Session>> = Mutex::new(None);
static CHANGED: Condvar = Condvar::new();

struct Session {
    inspector: Arc<Inspector>,
    jdk: Arc<Jdk>,
    phase: Phase,
    tracker: Tracker,
    stack_guard: StackGuard,
    originals: Originals,
    probes: Probes,
    log: Log,
    release_at: Instant,
}

/// What has been recorded and not yet passed on.
#[derive(Default)]
struct Log {
    records: Vec<Record>,
    /// The number of steps in `records`.
    backlog: usize,
}

impl Log {
    fn record(&mut self, method: Method, depth: u32, steps: &[u16]) {
        self.backlog += steps.len();
        match self.records.last_mut() {
            Some(Record::Run { method: last_method, depth: last_depth, pcs })
                if (*last_method, *last_depth) == (method, depth) =>
            {
                pcs.extend_from_slice(steps)
            }
            _ if steps.is_empty() => {}
            _ => {
                let mut pcs = Vec::with_capacity(16);
                pcs.extend_from_slice(steps);
                self.records.push(Record::Run { method, depth, pcs });
            }
        }
    }
}

enum Phase {
    Running(Plan),
    Held(Option<Errand>),
    Lost(Failure),
}

/// Work for the held thread, which is given its own `Thread`. Its steps are not reported meanwhile.
type Errand = Box<dyn FnOnce(Env, &Jdk, &Object) + Send>;

/// The thread goes free, at full speed, when this is dropped.
pub struct Recorder<'t> {
    env: Env<'t>,
    jdk: Arc<Jdk>,
    inspector: Arc<Inspector>,
    thread: &'t Object,
    hold_at: Instant,
    retried_at: Cell<Instant>,
    gate: Option<Gate<'t>>,
    /// The session, while the thread is released.
    shelved: Option<Session>,
}

impl<'t> Recorder<'t> {
    pub fn new(
        env: Env<'t>,
        jdk: Arc<Jdk>,
        inspector: Arc<Inspector>,
        thread: &'t Object,
        deadline: Instant,
    ) -> Recorder<'t> {
        let shelved = Some(Session {
            inspector: inspector.clone(),
            jdk: jdk.clone(),
            phase: Phase::Running(Plan::hold_at_once()),
            tracker: Tracker::default(),
            stack_guard: StackGuard::default(),
            originals: Originals::default(),
            probes: Probes::default(),
            log: Log::default(),
            release_at: deadline + RELEASE_MARGIN,
        });
        Recorder {
            env,
            jdk,
            inspector,
            thread,
            hold_at: Instant::now(),
            retried_at: Instant::now().into(),
            gate: None,
            shelved,
        }
    }

    fn begin_stepping(&self) {
        let outcome = StackGuard::admit(self.env, &self.jdk, self.thread).and_then(|stack_guard| {
            if let Some(session) = lock(&SESSION).as_mut() {
                session.stack_guard = stack_guard;
            }
            self.with_steps_ready(|| self.inspector.set_stepping(self.thread, true))
        });
        if let Err(failure) = outcome {
            self.give_up(if self.env.thread_state(self.thread).is_alive() {
                failure
            } else {
                "the thread ended".into()
            });
        }
    }

    /// HotSpot moves a thread into the interpreter before it makes the interpreter report steps, and in between nothing
    /// guards the stack. It reports them already if any other thread is being stepped, such as this one.
    fn with_steps_ready(&self, switch_on: impl FnOnce() -> Result<()>) -> Result<()> {
        let own_thread = self.env.current_thread()?;
        self.inspector.set_stepping(&own_thread, true)?;
        let outcome = switch_on();
        self.inspector.set_stepping(&own_thread, false).and(outcome)
    }

    fn run_on_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(Env, &Jdk, &Object) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        match &mut *lock(&SESSION) {
            Some(Session { phase: Phase::Held(errand), .. }) => {
                *errand = Some(Box::new(move |env, jdk, thread| drop(sender.send(work(env, jdk, thread)))));
            }
            _ => return Err("the thread is not held".into()),
        }
        CHANGED.notify_all();
        receiver.recv_timeout(ERRAND_LIMIT).unwrap_or_else(|_| {
            let failure = Failure::from("the held thread did not respond");
            self.give_up(failure.clone());
            Err(failure)
        })
    }

    fn can_use_probes(&self) -> bool {
        let stack = self.env.whole_stack(self.thread, 0).unwrap_or_default();
        lock(&SESSION).as_mut().is_some_and(|session| {
            session.stack_guard.fits_if_interpreted()
                && session.probes.begin_leg(self.env, &mut session.originals, &stack)
        })
    }

    /// If stepping comes on while the thread is inside the JVM, HotSpot reports nothing until the thread's place
    /// changes. At a `goto` to itself it never does, so stepping is switched on again. So it is for a thread that was just
    /// on its way back into compiled code, where JDK 8 leaves it.
    fn retry_first_step(&self) {
        let has_no_step = matches!(
            &*lock(&SESSION),
            Some(Session { phase: Phase::Running(_), tracker, .. }) if !tracker.has_begun()
        );
        let jumps_to_itself = |frame: &Frame| {
            self.env.bytecodes(frame.method).is_ok_and(|code| Sites::of(&code).at(frame.pc).jumps_to_itself)
        };
        let waited = self.hold_at.max(self.retried_at.get()).elapsed();
        let has_escaped = || waited >= TIME_TO_FIRST_STEP && self.env.thread_state(self.thread).is_running_java();
        let is_due = has_no_step && waited >= DRAIN_INTERVAL;
        let stays_put = is_due && self.env.frames(self.thread, 1).is_ok_and(|it| it.iter().any(jumps_to_itself));
        if stays_put || is_due && has_escaped() {
            // Either fails only for a thread that has ended, which is noticed next.
            let _ = self.inspector.set_stepping(self.thread, false);
            std::thread::sleep(DRAIN_INTERVAL);
            let switch_on = || self.inspector.set_stepping(self.thread, true);
            // Making steps ready would bring it into the JVM again, and a thread that stays put needs no stack.
            let _ = if stays_put { switch_on() } else { self.with_steps_ready(switch_on) };
            self.retried_at.set(Instant::now());
        }
    }

    fn reason_to_give_up(&self) -> Option<Failure> {
        let state = self.env.thread_state(self.thread);
        let delay = self.hold_at.elapsed();
        let reason = if !state.is_alive() {
            "the thread ended"
        } else if !state.is_runnable() && delay > GRACE_WHEN_BLOCKED {
            "the thread blocked"
        } else if delay > GRACE_WHEN_RUNNABLE {
            "the thread gave no step in time"
        } else if !state.is_running_java() && delay > GRACE_WHEN_BLOCKED {
            "the thread stayed in native code"
        } else {
            return None;
        };
        Some(reason.into())
    }

    fn give_up(&self, reason: Failure) {
        let mut guard = lock(&SESSION);
        if let Some(session) = guard.as_mut() {
            session.phase = Phase::Lost(reason);
        }
        self.let_go(guard);
    }

    /// Takes the session away from the thread, and lets the thread go.
    fn take_session(&self) -> Option<Session> {
        let mut guard = lock(&SESSION);
        let session = guard.take();
        if session.is_some() {
            self.let_go(guard);
        }
        session
    }

    /// The lock keeps the thread from running on in the interpreter, with its stack unguarded, until stepping is off.
    fn let_go(&self, guard: Guard) {
        // This fails only for a thread that has ended.
        let _ = self.inspector.set_stepping(self.thread, false);
        drop(guard);
        CHANGED.notify_all();
    }
}

impl Hold for Recorder<'_> {
    fn recorder(&self, is_probed: bool) -> event::Recorder {
        if is_probed { event::Recorder::Probes } else { event::Recorder::Step }
    }

    fn have_probes_recorded(&self, method: Method) -> bool {
        lock(&SESSION).as_ref().is_some_and(|session| session.probes.recorded.contains(&method))
    }

    fn ensure_held(&self) -> Result<()> {
        match &*lock(&SESSION) {
            Some(Session { phase: Phase::Held(_), .. }) => Ok(()),
            _ => Err("the thread is not held".into()),
        }
    }

    fn poll(&self) -> (Vec<Record>, Progress) {
        self.retry_first_step();
        let reason_to_give_up = self.reason_to_give_up();
        let is_running =
            |session: &mut Option<Session>| matches!(session, Some(Session { phase: Phase::Running(_), .. }));
        let mut guard = wait_while(lock(&SESSION), Instant::now() + DRAIN_INTERVAL, is_running);
        let Some(session) = guard.as_mut() else { return (Vec::new(), Progress::Lost("the check is over".into())) };
        let progress = match (&mut session.phase, reason_to_give_up) {
            (Phase::Running(_), Some(reason)) if session.log.backlog == 0 => Progress::Lost(reason),
            (Phase::Running(plan), _) if Instant::now() >= self.hold_at => {
                plan.cut_short();
                if session.probes.is_recording {
                    // This fails only for a thread that has ended, which is noticed next.
                    let _ = self.with_steps_ready(|| session.record_by_probes(self.thread, false));
                }
                Progress::Running
            }
            (Phase::Running(_), _) => Progress::Running,
            (Phase::Held(_), _) => Progress::Held,
            (Phase::Lost(reason), _) => Progress::Lost(reason.clone()),
        };
        let Log { records, backlog } = std::mem::take(&mut session.log);
        if backlog >= callback::LONGEST_BACKLOG {
            CHANGED.notify_all();
        }
        drop(guard);
        if !matches!(progress, Progress::Running) {
            self.gate.iter().for_each(|gate| gate.admit(None));
        }
        if let Progress::Lost(reason) = &progress {
            self.give_up(reason.clone());
        }
        (records, progress)
    }

    fn stance(&self) -> Result<Stance> {
        Ok(Stance::Before)
    }

    fn frames(&self, count: u32) -> Result<Vec<LiveFrame>> {
        if self.env.is_java_8() {
            return typed_frames::read(self.env, &self.jdk, self.thread, count);
        }
        self.run_on_thread(move |env, jdk, thread| {
            jdk.frame_reader.as_ref().map_err(Clone::clone)?.read(env, thread, count)
        })
    }

    /// Only the owner of a monitor can ask about it without a safepoint.
    fn owned_monitors(&self, monitors: Vec<(usize, Global)>) -> Vec<usize> {
        if monitors.is_empty() {
            return Vec::new();
        }
        let owned = self.run_on_thread(move |env, jdk, _| {
            let holds =
                |monitor| env.call(&jdk.holds_lock, &[Argument::Object(monitor)]).is_ok_and(|held| held.bits() != 0);
            Ok(monitors.iter().filter(|(_, monitor)| holds(monitor)).map(|&(index, _)| index).collect())
        });
        owned.unwrap_or_default()
    }

    fn resume(&mut self, plan: Plan, time: Duration) {
        if plan.may_use_probes() && self.can_use_probes() {
            // If the gate does not open, no probe takes over from stepping.
            self.gate = self.gate.take().or_else(|| Gate::open(self.env).ok());
            self.gate.iter().for_each(|gate| gate.admit(Some(self.thread)));
        }
        self.hold_at = Instant::now() + time;
        if let Some(Session { phase: phase @ Phase::Held(_), .. }) = &mut *lock(&SESSION) {
            *phase = Phase::Running(plan);
        }
        CHANGED.notify_all();
    }

    fn hurry(&mut self) {
        self.hold_at = self.hold_at.min(Instant::now());
    }

    fn release(&mut self) {
        if !matches!(&*lock(&SESSION), None | Some(Session { phase: Phase::Lost(_), .. })) {
            self.gate = None;
            self.shelved = self.take_session();
        }
    }

    fn seize(&mut self) {
        let Some(session) = self.shelved.take() else { return };
        let phase = Phase::Running(Plan::hold_at_once());
        *lock(&SESSION) = Some(Session { phase, tracker: Tracker::default(), log: Log::default(), ..session });
        self.hold_at = Instant::now();
        self.begin_stepping();
    }

    fn lose(&mut self, reason: Failure) {
        if let Some(session) = self.shelved.take() {
            *lock(&SESSION) = Some(session);
        }
        self.give_up(reason);
    }

    /// Lets the thread go with a `java.lang.Error`, thrown at the instruction where it is held.
    fn throw(self: Box<Self>, conclusion: &Conclusion) -> Result<()> {
        let message = conclusion.text.clone();
        self.run_on_thread(move |env, jdk, thread| {
            let message = env.new_string(&message)?;
            let error = env.construct(&jdk.new_error, &[Argument::Object(&message)])?;
            junit::note_error(env, jdk, thread, &error)?;
            env.throw_on_return(&error)
        })
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        self.take_session();
    }
}

type Guard = MutexGuard<'static, Option<Session>>;

fn wait_while(guard: Guard, deadline: Instant, condition: impl FnMut(&mut Option<Session>) -> bool) -> Guard {
    let timeout = deadline.saturating_duration_since(Instant::now());
    CHANGED.wait_timeout_while(guard, timeout, condition).unwrap_or_else(PoisonError::into_inner).0
}
